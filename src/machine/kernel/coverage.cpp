// Finds the grid that covers a problem, by watching how much further each added block gets.

#include <algorithm>
#include <functional>

#include "machine/kernel/inference.hpp"

namespace headroom {
namespace {

bool combines_results(const KernelCounts& counts) {
  const auto is_atomic = [](const AccessCounts& access) { return access.kind == AccessKind::atomic; };
  return has_barriers(counts) ||
         std::any_of(counts.lines.begin(), counts.lines.end(), [&](const LineCounts& line) {
           return std::any_of(line.accesses.begin(), line.accesses.end(), is_atomic);
         });
}

class CoverageSearch {
 public:
  CoverageSearch(Laboratory& lab, double side)
      : lab_(lab), plan_(lab.plan()), side_(side), block_(block_of(plan_)) {}

  void run() {
    const int axes = plan_.use.block_axes;
    if (axes == 1 && plan_.rank > 1 && !plan_.use.grid_size) find_side_of_one_axis();
    const Probe usual = look();
    if (axes == 0 || follows_items(plan_)) return;
    if (!plan_.guarded && follow_given_launch()) return;
    if (plan_.guarded && plan_.use.grid_size) {
      // What a block does once, after its loop, would otherwise be done for every few elements.
      plan_.threads_are_capped = plan_.ample_threads && plan_.rank == 1 && !plan_.shape.sets_threads() &&
                                 combines_results(usual.counts);
      return;
    }
    if (plan_.rank == 1) find_run_of_one_block(usual);
    if (axes == 2 && plan_.rank == 2 && !is_just_covered(usual)) find_tile();
  }

  /// Kernels differ in which way x runs. The right way touches the most, and reaches the least far.
  void find_orientation() {
    if (plan_.rank < 2 || plan_.n_is_side || !plan_.takes_size || plan_.axis_sides[0] == all_sides) return;
    // A guarded kernel needs sides past one block to show it, and the short side may stay short.
    const double side = std::max(side_, tile_of(plan_, 0));
    const auto merit = [&](int x_side) {
      plan_.axis_sides = {x_side, 1 - x_side, 2};
      ProblemSize size = lab_.launch_with_side(side_).size;
      size.sides[0] = 2 * side;
      size.sides[1] = plan_.use.block_axes == 1 ? side_ : std::max(side_, tile_of(plan_, 1));
      const Probe probe = lab_.probe(lab_.launch_of(size));
      double reach = 0;
      for (const std::size_t slot : lab_.buffers()) reach += probe.footprints[slot].end;
      return std::tuple(plan_.guarded ? probe.touched() : 0, -reach, -probe.launch.items());
    };
    const auto usual = merit(0);
    if (merit(1) <= usual) plan_.axis_sides = {0, 1, 2};
  }

 private:
  Probe look() {
    Probe probe = lab_.probe(lab_.launch_with_side(side_));
    plan_.guarded = plan_.takes_size && plan_.use.block_axes > 0 && lab_.ignores_surplus_threads(probe);
    return probe;
  }

  Probe probe_of_grid(double side, const Dimensions& grid) {
    Launch launch = lab_.launch_with_side(side);
    launch.shape = {grid, block_, launch.shape.shared_bytes};
    return lab_.probe(launch);
  }

  /// One axis over a matrix: a thread, a warp or a block for each row, or else a thread for each element.
  void find_side_of_one_axis() {
    const auto threads = static_cast<double>(block_[0]);
    // Under a warp for each row, a thread for each element then covers too little.
    const double side = plan_.rank == 2 ? 4 * warp_threads : side_;
    const std::pair<int, double> ways[] = {{1, 1}, {1, 1.0 / warp_threads}, {all_sides, 1}, {1, 1 / threads}};
    std::pair<int, double> best = ways[0];
    double most = 0;
    for (const auto& way : ways) {
      std::tie(plan_.axis_sides[0], plan_.per_thread[0]) = way;
      const Probe probe = lab_.probe(lab_.launch_with_side(side));
      if (probe.touched() > 1.1 * most) std::tie(best, most) = std::pair(way, probe.touched());
      if (probe.outcome.end == CountEnd::too_long && way.first == all_sides && best != ways[0]) best = way;
      if (!probe.finished() || lab_.most_elements_used(probe) >= 0.8 * probe.launch.size.elements()) break;
    }
    std::tie(plan_.axis_sides[0], plan_.per_thread[0]) = best;
  }

  /// A size and a grid that were both given say how much each thread does.
  bool follow_given_launch() {
    if (!has_fixed_threads(plan_) || !is_sized(plan_)) return false;
    const Launch given = resolve(plan_, fixed_size(plan_), plan_.shape);
    for (int axis = 0; axis < plan_.use.block_axes; ++axis) {
      const auto threads = static_cast<double>(given.shape.grid[axis] * given.shape.block[axis]);
      const double share = extent_along(plan_, given.size, axis) / threads;
      plan_.per_thread[axis] = std::exp2(std::round(std::log2(share)));
    }
    return true;
  }

  /// Where each block takes a run of the data: its length, from the first block's use and the second's.
  void find_run_of_one_block(const Probe& usual) {
    const auto threads = static_cast<double>(volume(block_));
    // Threads that each loop over the size are too slow to count at a larger one.
    if (plan_.guarded && lab_.most_elements_used(usual) >= side_ * side_ / 4) return;
    const auto use_of_one_block = [&](double side) { return probe_of_grid(side, {1, 1, 1}).touched(); };
    const bool has_rows =
        !plan_.guarded && plan_.takes_size && use_of_one_block(2 * side_) > 1.5 * use_of_one_block(side_);
    const double side = has_rows ? side_ : 128 * threads;
    const Probe one = probe_of_grid(side, {1, 1, 1});
    const Probe two = probe_of_grid(side, {2, 1, 1});
    if (!one.finished() || !two.finished()) return;
    std::vector<double> runs;
    for (const std::size_t slot : lab_.buffers()) {
      const double run = lab_.elements_used(two, slot) - lab_.elements_used(one, slot);
      // A step that leaves gaps, or indices from the data, make no run.
      const double advance =
          (two.footprints[slot].end - one.footprints[slot].end) / plan_.slots[slot].parameter.element.bytes;
      if (run > 0 && advance >= run && run == std::floor(run))
        runs.push_back(has_rows && run >= side ? run / side : run);
    }
    std::sort(runs.begin(), runs.end());
    // A shorter run is that of the blocks' results, unless there is no other.
    const auto whole = std::lower_bound(runs.begin(), runs.end(), threads / 2);
    if (runs.empty() || (whole == runs.end() && !plan_.takes_size)) return;
    plan_.per_thread[0] =
        (has_rows || whole == runs.end() ? runs.back() : *whole) / static_cast<double>(block_[0]);
    if (plan_.per_thread[0] == 1) return;
    const auto covers_all = [&] {
      const double several = has_rows ? side_ : 4 * std::max(threads, tile_of(plan_, 0));
      return plan_.takes_size && lab_.ignores_surplus_threads(lab_.probe(lab_.launch_with_side(several)));
    };
    if (!plan_.guarded) {
      plan_.guarded = covers_all();
      return;
    }
    // A count decides: three floats for each particle are still one particle, and a write that the data
    // forbid is no shorter run.
    const double found = plan_.per_thread[0];
    if (found > 1 && covers_all()) return;
    plan_.per_thread[0] = 1;
    if (found < 1 && !covers_all()) plan_.per_thread[0] = found;
  }

  /// Whether a thread for each element is neither too few nor too many.
  bool is_just_covered(const Probe& usual) {
    const Dimensions& grid = usual.launch.shape.grid;
    if (!plan_.takes_size) return false;
    if (!plan_.guarded)
      return lab_.most_elements_used(usual) == usual.launch.size.elements() &&
             !lab_.overwritten_buffer(usual) && usual.launch.items() == usual.launch.size.elements();
    return grid[0] > 1 && grid[1] > 1 &&
           probe_of_grid(side_, {grid[0] / 2, grid[1], 1}).touched() < usual.touched() &&
           probe_of_grid(side_, {grid[0], grid[1] / 2, 1}).touched() < usual.touched();
  }

  std::size_t main_output(const Probe& probe) const {
    return *std::max_element(lab_.buffers().begin(), lab_.buffers().end(),
                             [&](std::size_t one, std::size_t other) {
                               return probe.footprints[one].written < probe.footprints[other].written;
                             });
  }

  /// The sides of the piece of output that one block writes.
  void find_tile() {
    if (lab_.buffers().empty()) return;
    for (const double side : {512, 128}) {
      const Probe one = probe_of_grid(side, {1, 1, 1});
      if (!one.finished()) continue;
      const std::size_t slot = main_output(one);
      const double bytes = plan_.slots[slot].parameter.element.bytes;
      std::array<double, 2> tile{};
      const double area = one.footprints[slot].written / bytes;
      const double root = std::sqrt(area);
      const bool is_square = root == std::floor(root) && area > static_cast<double>(volume(block_));
      if (!plan_.takes_size) {
        // The rows follow the grid, so only the area shows.
        tile[0] = is_square ? root : static_cast<double>(block_[0]);
        tile[1] = std::max(std::floor(area / tile[0]), static_cast<double>(block_[1]));
      }
      for (int axis = 0; axis < 2 && plan_.takes_size; ++axis) {
        Dimensions grid{1, 1, 1};
        grid[axis] = 2;
        const Probe two = probe_of_grid(side, grid);
        const double advance = (two.footprints[slot].write_end - one.footprints[slot].write_end) / bytes;
        tile[axis] = two.finished() ? std::floor(advance >= side ? advance / side : advance) : 0;
      }
      // Blocks that take their tiles in another order show only the area too.
      if ((tile[0] < 1 || tile[1] < 1) && is_square) tile = {root, root};
      if (tile[0] < 1 || tile[1] < 1) continue;
      if (tile[0] * tile[1] < static_cast<double>(volume(block_)) / 2 && plan_.guarded) return;
      for (int axis = 0; axis < 2; ++axis)
        plan_.per_thread[axis] = tile[axis] / static_cast<double>(block_[axis]);
      side_ = std::max({side_, tile[0], tile[1]});
      look();
      return;
    }
  }

  Laboratory& lab_;
  Plan& plan_;
  double side_;
  Dimensions block_;
};

/// A launch of fixed length that does not loop over the data says how much data there is.
void take_size_from_shape(Plan& plan) {
  if (is_sized(plan) || loops(plan) || !has_fixed_threads(plan)) return;
  const LaunchShape shape = resolve(plan, size_with_side(plan, 1), plan.shape).shape;
  const auto covered = [&](int axis) {
    return std::ceil(static_cast<double>(shape.grid[axis] * shape.block[axis]) * plan.per_thread[axis]);
  };
  if (plan.rank == 1 || plan.n_is_side || plan.axis_sides[0] == all_sides) {
    plan.fixed_n = covered(0);
  } else {
    for (int axis = 0; axis < plan.rank; ++axis) plan.fixed_sides[axis] = covered(0);
    for (int axis = 1; axis < std::min(plan.rank, grid_axes(plan)); ++axis)
      plan.fixed_sides[plan.axis_sides[axis]] = covered(axis);
  }
  plan.notes.push_back({setup::Remark::size_from_launch});
}

}  // namespace

void find_coverage(Laboratory& lab, double side) {
  Plan& plan = lab.plan();
  if (plan.rank > 1 && grid_axes(plan) == 1) plan.axis_sides[0] = all_sides;
  CoverageSearch search(lab, side);
  search.run();
  // In a square it makes no difference.
  if (is_sized(plan) || plan.shape.sets_threads()) search.find_orientation();
  plan.coverage_known = true;
  take_size_from_shape(plan);
}

}  // namespace headroom

#include "machine/kernel/ladder.hpp"

#include <algorithm>

#include "analysis/model/text.hpp"

namespace headroom {
namespace {

constexpr double full_effort = 1;
/// A fixed side up to this is too short for a law of long ones, and keeps its length.
constexpr double short_side = 64;
/// So many elements for each thread show the access pattern of any more.
constexpr double long_share = 32;
constexpr std::size_t inner_extent = 3;
constexpr std::size_t threads_extent = 4;

class Ladder {
 public:
  explicit Ladder(Laboratory& lab) : lab_(lab), plan_(lab.plan()), held_(plan_.fixed_sides) {
    if (has_one_size(plan_)) std::copy_n(fixed_size(plan_).sides.begin(), plan_.rank, held_.begin());
    const bool is_square = std::equal(held_.begin() + 1, held_.begin() + plan_.rank, held_.begin());
    for (int axis = 0; axis < plan_.rank; ++axis) {
      if (held_[axis] > short_side || is_square) held_[axis].reset();
    }
    if (std::count(held_.begin(), held_.begin() + plan_.rank, std::nullopt) == 0) held_ = {};
    for (int axis = 0; axis < plan_.rank; ++axis) {
      if (!held_[axis] && (free_.empty() || !is_square)) free_.push_back(axis);
    }
    square_ = is_square;
    if (plan_.fixed_inner) free_.push_back(inner_extent);
    if (!has_free_threads(plan_)) return;
    const double threads = resolve(plan_, size_with_side(plan_, 1 << 20), plan_.shape).items();
    share_ = has_one_size(plan_)
                 ? std::clamp(std::floor(fixed_size(plan_).elements() / threads), 1.0, long_share)
                 : long_share;
    if (plan_.rank == 1) free_.push_back(threads_extent);
  }

  std::vector<Probe> climb(const std::function<bool(const std::vector<Probe>&)>& is_lawful) {
    // Where threads stop at the size, a slow kernel can begin with one warp of one block.
    const double unit = whole_side(plan_) * (plan_.rank == 1 ? share_ : 1);
    const bool may_begin_small = plan_.guarded && share_ == 1 && grid_axes(plan_) == 1 && plan_.rank < 3 &&
                                 std::fmod(unit, warp_threads) == 0;
    double side = may_begin_small ? warp_threads : unit;
    for (double step = 2; add(side); side *= step) {
      const double effort = probes_.back().outcome.effort;
      const double elements = probes_.back().launch.size.elements();
      if (has_one_size(plan_) && fixed_size(plan_).elements() <= 8 * elements &&
          effort * growth() <= full_effort) {
        if (auto whole = count_whole(lab_, full_effort)) return {std::move(*whole)};
      }
      const bool is_large = side >= 8 * unit && elements >= 8192;
      if (probes_.size() == 3 && (is_large || (effort > 0.1 && side >= unit)) && is_lawful(probes_)) break;
      if (elements > 1 << 22) break;
      // The first sizes of a quick kernel only lead up to those that are fitted.
      step = plan_.rank == 1 && 16 * side <= 8 * unit && effort < 0.002 && probes_.size() > 1 && growth() < 3
                 ? 4
                 : 2;
      if (effort * growth() <= full_effort) continue;
      if (probes_.size() < 3) add(1.5 * side);
      break;
    }
    if (probes_.size() < 3 && has_one_size(plan_)) {
      if (auto whole = count_whole(lab_, 2 * full_effort)) return {std::move(*whole)};
    }
    if (probes_.size() < 3) throw CannotCount("it takes too long to count at three sizes");
    vary_each_extent();
    return std::move(probes_);
  }

 private:
  /// How much more effort twice the side takes.
  double growth() const {
    if (probes_.size() < 2) return std::exp2(plan_.rank);
    const std::size_t last = probes_.size() - 1;
    const double ratio = probes_[last].outcome.effort / std::max(1e-9, probes_[last - 1].outcome.effort);
    return std::max(2.0, std::pow(ratio, 1 / std::log2(sides_[last] / sides_[last - 1])));
  }

  /// Each extent is given as the side that it goes with on the ladder.
  Launch launch_at(const Extents& sides) const {
    ProblemSize size;
    for (int axis = 0; axis < plan_.rank; ++axis)
      size.sides[axis] = held_[axis].value_or(sides[square_ ? 0 : axis]);
    size.inner = plan_.fixed_inner ? sides[inner_extent] : 1;
    const Launch launch = lab_.launch_of(size);
    if (free_.back() != threads_extent) return launch;
    return resolve(plan_, launch.size,
                   {block_of(plan_), {}, fmt::format("{}", sides[threads_extent] / share_)});
  }

  static Extents all_at(double side) { return {side, side, side, side, side}; }

  /// The first three sizes are worth more effort, since there is no law without them.
  bool add(double side) {
    Probe probe = lab_.probe(launch_at(all_at(side)), (probes_.size() < 3 ? 3 : 1.5) * full_effort);
    if (probe.outcome.end == CountEnd::too_long && !probes_.empty()) return false;
    lab_.require_finished(probe);
    if (probes_.size() == 3) {
      probes_.erase(probes_.begin());
      sides_.erase(sides_.begin());
    }
    probes_.push_back(std::move(probe));
    sides_.push_back(side);
    return true;
  }

  void vary_each_extent() {
    if (free_.size() == 1) return;
    for (const std::size_t extent : free_) {
      Extents sides = all_at(sides_[0]);
      sides[extent] = sides_[1];
      const Probe& probe = *probes_.insert(probes_.begin(), lab_.probe(launch_at(sides), 3 * full_effort));
      lab_.require_finished(probe);
    }
  }

  Laboratory& lab_;
  Plan& plan_;
  std::array<std::optional<double>, 3> held_;
  bool square_ = true;
  std::vector<std::size_t> free_;  ///< The extents that the timed sizes do not tie to one another.
  double share_ = 1;
  std::vector<Probe> probes_;
  std::vector<double> sides_;
};

}  // namespace

std::optional<Probe> count_whole(Laboratory& lab, double most_effort) {
  const Plan& plan = lab.plan();
  if (!plan.counted || !has_one_size(plan)) return std::nullopt;
  // Whether the user's threads are enough for a guarded kernel is checked on the device.
  const ShapeChoice choice = plan.guarded && !loops(plan) ? ShapeChoice{plan.shape.block} : plan.shape;
  Probe probe = lab.probe(resolve(plan, fixed_size(plan), choice), most_effort);
  if (probe.outcome.end == CountEnd::too_long) return std::nullopt;
  lab.require_finished(probe);
  return probe;
}

std::vector<Probe> climb_ladder(Laboratory& lab,
                                const std::function<bool(const std::vector<Probe>&)>& is_lawful) {
  if (has_one_size(lab.plan()) && fixed_size(lab.plan()).elements() <= 1 << 14) {
    if (auto whole = count_whole(lab, Laboratory::little_effort)) return {std::move(*whole)};
  }
  return Ladder(lab).climb(is_lawful);
}

}  // namespace headroom

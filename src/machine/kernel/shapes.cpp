#include "machine/kernel/shapes.hpp"

#include <algorithm>

#include "analysis/model/finding.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

std::vector<Dimensions> blocks_to_try(int dimensions, const DeviceSpec& spec) {
  if (dimensions == 3) return {{8, 4, 4}, {8, 8, 4}, {32, 4, 2}, {64, 4, 1}, {8, 8, 8}, {32, 8, 4}};
  if (dimensions == 2)
    return {{8, 8, 1},   {32, 4, 1},  {16, 16, 1}, {32, 8, 1},
            {128, 2, 1}, {32, 16, 1}, {32, 32, 1}, {256, 4, 1}};
  // A CPU's driver compiles the kernel anew for each.
  if (spec.kind == DeviceKind::cpu) return {{16, 1, 1}, {64, 1, 1}, {256, 1, 1}, {1024, 1, 1}};
  return {{32, 1, 1}, {64, 1, 1}, {128, 1, 1}, {256, 1, 1}, {512, 1, 1}, {1024, 1, 1}};
}

bool may_vary_block(const Plan& plan) { return plan.use.thread_axes > 0 && !plan.block_is_required; }

/// A shape at which the user's expressions make no sense is simply not one to try.
void offer(const Plan& plan, const Launch& judged, const ShapeChoice& choice, std::vector<Launch>& launches) {
  try {
    Launch launch = resolve(plan, judged.size, choice);
    for (std::size_t slot = 0; slot < plan.slots.size(); ++slot) {
      if (plan.slots[slot].is_buffer() && launch.values[slot] > judged.values[slot]) return;
    }
    if (launch.shape.grid != judged.shape.grid || launch.shape.block != judged.shape.block)
      launches.push_back(std::move(launch));
  } catch (const InputError&) {
  }
}

}  // namespace

std::vector<Launch> other_thread_counts(const Plan& plan, const Launch& judged, const DeviceSpec& spec) {
  std::vector<Launch> launches;
  if (!loops(plan) || plan.use.block_axes != 1 || plan.use.thread_axes > 1) return launches;
  const double elements = judged.size.elements();
  const std::uint64_t usual = block_of(plan)[0];
  const bool on_cpu = spec.kind == DeviceKind::cpu;
  const double fewest = on_cpu ? 1 : 32;
  for (double share = 1; elements / share >= fewest; share *= on_cpu ? 16 : 4) {
    const double items = std::ceil(elements / share);
    // Few threads reach every compute unit only in small blocks.
    std::uint64_t block = usual;
    while (may_vary_block(plan) && !plan.shape.block && static_cast<double>(block) > fewest &&
           items / static_cast<double>(block) < spec.compute_units.value_or(1))
      block /= 2;
    if (!plan.guarded && (items * share != elements || std::fmod(items, static_cast<double>(block)) != 0))
      continue;
    offer(plan, judged, {Dimensions{block, 1, 1}, {}, fmt::format("{}", items)}, launches);
  }
  return launches;
}

std::vector<Launch> other_blocks(const Plan& plan, const Launch& judged, const DeviceSpec& spec) {
  std::vector<Launch> launches;
  if (!may_vary_block(plan) || (plan.use.block_axes == 0 && !plan.takes_size) ||
      plan.use.thread_axes != grid_axes(plan))
    return launches;
  // A tile's sides are written into the kernel, and so are those of its block.
  if (plan.per_thread[1] != 1) return launches;
  for (const Dimensions& block : blocks_to_try(grid_axes(plan), spec)) {
    ShapeChoice choice{block};
    bool whole = true;
    for (int axis = 0; axis < plan.use.block_axes; ++axis) {
      const std::uint64_t threads = judged.shape.grid[axis] * judged.shape.block[axis];
      whole = whole && threads % block[axis] == 0;
      choice.grid.push_back(fmt::format("{}", (threads + block[axis] - 1) / block[axis]));
    }
    if (volume(block) <= plan.max_block && (whole || plan.guarded)) offer(plan, judged, choice, launches);
  }
  return launches;
}

Finding better_shape(const Plan& plan, const Launch& judged, Seconds time, const Launch& best,
                     Seconds best_time, const DeviceSpec& spec) {
  const bool on_cpu = spec.kind == DeviceKind::cpu;
  const bool fills_device = volume(judged.shape.grid) >= spec.compute_units.value_or(1) * (on_cpu ? 1U : 4U);
  const bool wider = grid_axes(plan) > 1 && best.shape.block[0] > judged.shape.block[0];
  const bool shorter_runs = follows_items(plan) && best.items() > judged.items();
  Finding finding{on_cpu ? id_of(Cause::too_few_threads) : id_of(Cause::small_grid), Certainty::shown};
  if (fills_device && volume(best.shape.grid) < volume(judged.shape.grid)) {
    finding.id = id_of(Cause::block_dispatch);
  } else if (fills_device && (wider || shorter_runs)) {
    finding.id = id_of(Cause::uncoalesced);
  }
  finding.message =
      fmt::format("With {} it gives the same output in {}, against {} with {}.", shape_text(best.shape),
                  to_text(best_time), to_text(time), shape_text(judged.shape));
  finding.fix = fmt::format("Launch {}", shape_text(best.shape));
  for (std::size_t slot = 0; slot < plan.slots.size(); ++slot) {
    if (plan.slots[slot].is_integer() && best.values[slot] != judged.values[slot])
      finding.fix += fmt::format(", with {} = {}", plan.slots[slot].parameter.name, best.values[slot]);
  }
  finding.fix += ".";
  finding.saving = time - best_time;
  return finding;
}

}  // namespace headroom

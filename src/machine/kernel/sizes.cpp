#include "machine/kernel/sizes.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "machine/kernel/rig.hpp"

namespace headroom {
namespace {

constexpr double fewest_elements = 1024;

Bytes size_of(const Plan& plan, const Launch& launch, std::size_t slot) {
  return Bytes(plan.slots[slot].is_buffer() ? launch.values[slot] * plan.slots[slot].parameter.element.bytes
                                            : 0);
}

Bytes largest_buffer(const Plan& plan, const Launch& launch) {
  Bytes largest;
  for (std::size_t slot = 0; slot < plan.slots.size(); ++slot)
    largest = std::max(largest, size_of(plan, launch, slot));
  return largest;
}

bool fits(const Plan& plan, const Launch& launch, const MemoryRoom& room, double share) {
  return buffer_bytes(plan, launch) <= room.device.value_or(room.host) * share &&
         largest_buffer(plan, launch).value() + 2 * Rig::guard_bytes <=
             static_cast<double>(room.max_allocation);
}

[[noreturn]] void refuse_size(double elements, Bytes needed, const MemoryRoom& room) {
  throw InputError(
      fmt::format("{} elements do not fit: the buffers take {}, with {} of memory free{}",
                  grouped_digits(elements), binary_text(needed), binary_text(room.device.value_or(room.host)),
                  room.max_allocation == SIZE_MAX
                      ? ""
                      : fmt::format(" and at most {} in one buffer",
                                    binary_text(Bytes(static_cast<double>(room.max_allocation))))));
}

Launch fixed_launch(const Plan& plan, const MemoryRoom& room) {
  const ProblemSize size = fixed_size(plan);
  require_room_for(size.elements(), room);
  Launch launch = resolve(plan, size, plan.shape);
  if (!fits(plan, launch, room, 0.85)) refuse_size(size.elements(), buffer_bytes(plan, launch), room);
  return launch;
}

/// A given grid or number of threads can make no sense at the small end.
bool too_small(const Plan& plan, const Launch& launch) {
  const Launch covering = resolve(plan, launch.size, {launch.shape.block});
  return !plan.guarded && plan.shape.sets_threads() && launch.items() > covering.items() &&
         (loops(plan) || has_fixed_threads(plan));
}

/// By how many bytes the kernel goes past the length that a buffer has.
double overshoot(const Plan& plan, const Launch& launch, std::size_t index, const Law& reach) {
  const Slot& slot = plan.slots[index];
  return slot.is_buffer() ? (std::floor(reach.at(extents_of(plan, launch))) - launch.values[index]) *
                                slot.parameter.element.bytes
                          : 0;
}

/// A buffer whose guard zones would not hold what the kernel reads outside it.
const Slot* unsafe_buffer(const Plan& plan, const Launch& launch) {
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    const double before = slot.before.at(extents_of(plan, launch)) * slot.parameter.element.bytes;
    if (std::max(before, overshoot(plan, launch, index, slot.reach)) > Rig::guard_bytes) return &slot;
  }
  return nullptr;
}

/// A sweep ends where an index of 32 bits could overflow, or the kernel outgrows a length that was fixed.
bool is_too_large(const Plan& plan, const Launch& launch) {
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    const bool is_fixed = slot.given && is_constant(plan, slot.expression);
    if (slot.reach.at(extents_of(plan, launch)) > 1 << 30 ||
        (is_fixed && overshoot(plan, launch, index, slot.reach) > 0))
      return true;
  }
  return unsafe_buffer(plan, launch) != nullptr;
}

/// Throws for a launch that the buffers cannot be made safe for.
void require_safe(const Plan& plan, const Launch& launch) {
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    const double past = overshoot(plan, launch, index, slot.write_reach) / slot.parameter.element.bytes;
    if (past > 0 && slot.write_reach.exact())
      blame(plan,
            {setup::OutputFault::Kind::past_end, slot.parameter.name, launch.values[index] + past - 1,
             launch.values[index]},
            launch);
  }
  if (const Slot* slot = unsafe_buffer(plan, launch))
    throw setup::Misfit{setup::Unsuited::reads_far_outside, slot->parameter.name};
  if (plan.guarded || plan.shape.sets_threads() || follows_items(plan)) return;
  for (int axis = 0; axis < plan.use.block_axes; ++axis) {
    const double covered =
        static_cast<double>(launch.shape.grid[axis] * launch.shape.block[axis]) * plan.per_thread[axis];
    if (std::round(covered) > extent_along(plan, launch.size, axis) && plan.takes_size)
      throw setup::Misfit{setup::Unsuited::ragged_size, "", std::nullopt, tile_of(plan, axis)};
  }
}

}  // namespace

Bytes buffer_bytes(const Plan& plan, const Launch& launch) {
  Bytes total;
  for (std::size_t slot = 0; slot < plan.slots.size(); ++slot) total += size_of(plan, launch, slot);
  return total;
}

void require_room_for(double elements, const MemoryRoom& room) {
  if (Bytes(elements) > room.device.value_or(room.host)) refuse_size(elements, Bytes(elements), room);
}

double work_in(const Plan& plan, const Launch& launch) {
  const double moved = std::max(launch.size.elements(), traffic_of(plan, launch).total().value());
  return plan.counts ? std::max(moved, warp_threads * plan.counts->instructions_at(extents_of(plan, launch)))
                     : moved;
}

std::vector<Launch> launches_to_time(const Plan& plan, const MemoryRoom& room, Bytes uncached) {
  if (has_one_size(plan)) {
    const Launch launch = fixed_launch(plan, room);
    require_safe(plan, launch);
    return {launch};
  }

  // A kernel that checks no bounds gets whole blocks, as does one whose surplus threads could miss a barrier.
  std::vector<Launch> launches;
  const bool needs_whole_blocks = !plan.guarded || (plan.counts && has_barriers(plan.counts->largest()));
  for (double side = needs_whole_blocks ? whole_side(plan) : 1;
       size_with_side(plan, side).elements() <= 1 << 30; side *= 2) {
    const ProblemSize size = size_with_side(plan, side);
    if (size.elements() < 64) continue;
    Launch launch = resolve(plan, size, plan.shape);
    // A size that gives each thread a row is large at a few elements.
    if (size.elements() < fewest_elements &&
        (plan.rank > 1 || largest_buffer(plan, launch) < Bytes(16 * fewest_elements)))
      continue;
    if (too_small(plan, launch)) continue;
    if (!fits(plan, launch, room, 0.25) || (!launches.empty() && is_too_large(plan, launch))) break;
    require_safe(plan, launch);
    launches.push_back(std::move(launch));
    const Bytes moved = traffic_of(plan, launches.back()).total();
    if ((largest_buffer(plan, launches.back()) >= uncached && moved >= uncached / 4) || moved >= uncached * 4)
      break;
  }
  if (launches.empty()) throw InputError("no size suits this launch and the free memory; give one with --n");
  // Each size has about four times the work of the one before, or more.
  std::vector<Launch> thinned;
  for (auto launch = launches.rbegin(); launch != launches.rend(); ++launch) {
    if (thinned.empty() || work_in(plan, *launch) * 3.5 <= work_in(plan, thinned.front()))
      thinned.insert(thinned.begin(), *launch);
  }
  return thinned;
}

}  // namespace headroom

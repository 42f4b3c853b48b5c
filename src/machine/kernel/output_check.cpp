#include "machine/kernel/output_check.hpp"

#include <algorithm>

namespace headroom {
namespace {

/// The two ends of a long stretch, and pieces spread between them.
std::vector<Lanes> windows_over(std::int64_t lanes) {
  constexpr std::int64_t count = 16;
  constexpr std::int64_t length = 8192;
  if (lanes <= count * length) return {{0, lanes}};
  std::vector<Lanes> windows;
  for (std::int64_t index = 0; index < count; ++index) {
    const std::int64_t first = (lanes - length) * index / (count - 1);
    windows.push_back({first, first + length});
  }
  return windows;
}

using FaultKind = setup::OutputFault::Kind;

setup::OutputFault fault_at(FaultKind kind, const Slot& slot, std::int64_t lane, double length = 0) {
  return {kind, slot.parameter.name, std::floor(static_cast<double>(lane) / slot.parameter.element.lanes()),
          length};
}

/// A result for each block cannot be compared one by one. Their sum, least or greatest is what matters.
std::array<double, 3> reduced(const ValueType& type, const Image& image) {
  std::array<double, 3> found{0, HUGE_VAL, -HUGE_VAL};
  for (std::size_t lane = 0; lane < image.size() / type.lane_bytes; ++lane) {
    const double value = lane_value(type, image, static_cast<std::int64_t>(lane));
    found = {found[0] + value, std::min(found[1], value), std::max(found[2], value)};
  }
  return found;
}

bool reduce_alike(const ValueType& type, const Image& one, const Image& other) {
  const auto [sum, least, greatest] = reduced(type, one);
  const auto theirs = reduced(type, other);
  return std::abs(sum - theirs[0]) <= 1e-4 * std::abs(sum) ||
         (!type.is_integer() && (least == theirs[1] || greatest == theirs[2]));
}

}  // namespace

OutputCheck::OutputCheck(Rig& rig, const Plan& plan, const Launch& launch, const Work& work) : plan_(plan) {
  rig.set_size(launch.size);
  for (const std::size_t slot : rig.buffers()) rig.fill(slot, rig.with_guards(slot, launch.values[slot]));
  rig.run(work);
  for (const std::size_t slot : rig.buffers()) {
    check_guards(rig, slot, launch.values[slot]);
    if (plan.slots[slot].write_reach.any()) read_windows(rig, slot, launch);
  }
}

void OutputCheck::check_guards(Rig& rig, std::size_t slot, double elements) {
  const Lanes all = rig.with_guards(slot, elements);
  for (const Lanes zone : {Lanes{all.first, 0}, Lanes{all.end + all.first, all.end}}) {
    const Lanes changed = difference(rig.type(slot), rig.read(slot, zone), rig.initial(slot, zone));
    if (changed.count() == 0) continue;
    overrun_ = fault_at(zone.first < 0 ? FaultKind::before_start : FaultKind::past_end, plan_.slots[slot],
                        zone.first + changed.first, elements);
  }
}

void OutputCheck::read_windows(Rig& rig, std::size_t index, const Launch& launch) {
  const Slot& slot = plan_.slots[index];
  const ValueType& type = slot.parameter.element;
  if (slot.per_block > 0) {
    const Lanes lanes{
        0, static_cast<std::int64_t>(std::min(results_of_blocks(plan_, slot, launch), launch.values[index])) *
               type.lanes()};
    windows_.push_back({index, lanes, {}, rig.read(index, lanes)});
    return;
  }
  const Extents size = extents_of(plan_, launch);
  const double reached = std::clamp(std::floor(slot.write_reach.at(size)), 1.0, launch.values[index]);
  const std::vector<Lanes> windows = windows_over(static_cast<std::int64_t>(reached) * type.lanes());
  std::vector<bool> changed;
  for (const Lanes lanes : windows) {
    const Window& window =
        windows_.emplace_back(Window{index, lanes, rig.initial(index, lanes), rig.read(index, lanes)});
    changed.push_back(window.before != window.after);
    const auto gap = slot.gapless && !gap_ ? first_gap(type, window.before, window.after) : std::nullopt;
    if (gap) gap_ = fault_at(FaultKind::gap, slot, lanes.first + *gap, reached);
  }
  // Other output may keep its values by right, but hardly all of its end and none of its start.
  const bool is_dense = slot.written.at(size) > reached / 2;
  if (!gap_ && is_dense && changed.size() > 2 && changed[0] && !changed.rbegin()[0] && !changed.rbegin()[1])
    gap_ = fault_at(FaultKind::gap, slot, windows.back().first, reached);
}

bool OutputCheck::is_uniform() const {
  return std::all_of(windows_.begin(), windows_.end(), [&](const Window& window) {
    const auto element = std::min<std::ptrdiff_t>(plan_.slots[window.slot].parameter.element.bytes,
                                                  window.after.end() - window.after.begin());
    return std::equal(window.after.begin() + element, window.after.end(), window.after.begin());
  });
}

OutputCheck::Fault OutputCheck::difference_from(const OutputCheck& reference) const {
  for (std::size_t place = 0; place < std::min(windows_.size(), reference.windows_.size()); ++place) {
    const Window& window = windows_[place];
    const Image& expected = reference.windows_.at(place).after;
    const Slot& slot = plan_.slots[window.slot];
    const ValueType& type = slot.parameter.element;
    if (slot.per_block > 0 || window.after.size() != expected.size()) {
      if (reduce_alike(type, window.after, expected)) continue;
      return fault_at(FaultKind::total_differs, slot, 0);
    }
    // Millions of floats that are summed into a few round differently in each order.
    const double tolerance = slot.written.degree() == 0 && window.lanes.count() <= 1024 ? 1e-2 : 1e-4;
    const Lanes differing = difference(type, window.after, expected);
    for (std::int64_t lane = differing.first; lane < differing.end; ++lane) {
      if (lanes_agree(type, window.after, expected, lane, tolerance)) continue;
      const bool unwritten = same_bits(type, window.after, window.before, lane);
      setup::OutputFault fault =
          fault_at(unwritten ? FaultKind::unwritten : FaultKind::differs, slot, window.lanes.first + lane);
      fault.value = lane_value(type, window.after, lane);
      fault.expected = lane_value(type, expected, lane);
      return fault;
    }
  }
  return std::nullopt;
}

}  // namespace headroom

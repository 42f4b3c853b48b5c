#include "machine/kernel/trial.hpp"

#include <algorithm>

namespace headroom {
namespace {

/// Over the rounding of a sum in another order, and under one altered element's effect on it.
constexpr double rounding = 2e-5;

Image part_of(const Image& image, Lanes whole, Lanes part, const ValueType& type) {
  const auto start = image.begin() + (part.first - whole.first) * type.lane_bytes;
  return {start, start + part.count() * type.lane_bytes};
}

Lanes hull(Lanes one, Lanes other) {
  if (one.count() == 0 || other.count() == 0) return one.count() == 0 ? other : one;
  return {std::min(one.first, other.first), std::max(one.end, other.end)};
}

/// The share of lanes in use if they form a short pattern, as a stride or a struct's field does; else 1.
double regular_density(std::int64_t end, const std::function<bool(std::int64_t)>& is_used) {
  constexpr std::ptrdiff_t window = 128;
  if (end < 2 * window) return 1;
  std::vector<bool> used(window);
  for (std::ptrdiff_t place = 0; place < window; ++place) used[place] = is_used(end / 2 + place);
  for (std::ptrdiff_t period = 1; period <= window / 2; ++period) {
    if (!std::equal(used.begin() + period, used.end(), used.begin())) continue;
    const auto count = std::count(used.begin(), used.begin() + period, true);
    return count == 0 ? 1 : static_cast<double>(count) / static_cast<double>(period);
  }
  return 1;
}

}  // namespace

Trial::Trial(Rig& rig, const Launch& launch, double room)
    : rig_(rig), elements_(launch.size.elements()), room_(room), work_(rig.bind(launch)) {
  // A store of the value that was already there shows only over other data.
  const std::map<std::size_t, Image> altered = run_afresh(true);
  const std::map<std::size_t, Image> usual = run_afresh(false);
  for (const std::size_t slot : rig.buffers()) {
    const ValueType& type = rig.type(slot);
    const Lanes all = rig.with_guards(slot, room_);
    const Lanes changed = hull(difference(type, usual.at(slot), rig.initial(slot, all)),
                               difference(type, altered.at(slot), rig.initial(slot, all, true)));
    const Lanes lanes =
        changed.count() == 0 ? Lanes{} : Lanes{changed.first + all.first, changed.end + all.first};
    outputs_[slot] = {lanes, rig.initial(slot, lanes), part_of(usual.at(slot), all, lanes, type),
                      rig.initial(slot, lanes, true), part_of(altered.at(slot), all, lanes, type)};
  }
}

std::map<std::size_t, Image> Trial::run_afresh(bool altered) {
  for (const std::size_t slot : rig_.buffers()) rig_.fill(slot, rig_.with_guards(slot, room_), altered);
  rig_.run(work_);
  std::map<std::size_t, Image> images;
  for (const std::size_t slot : rig_.buffers()) images[slot] = rig_.read(slot, rig_.with_guards(slot, room_));
  return images;
}

bool Trial::wrote(std::size_t slot, std::int64_t lane) const {
  const Output& output = outputs_.at(slot);
  const std::int64_t place = lane - output.lanes.first;
  return output.lanes.holds(lane) &&
         !(same_bits(rig_.type(slot), output.before, output.after, place) &&
           same_bits(rig_.type(slot), output.altered_before, output.altered_after, place));
}

std::int64_t Trial::lanes_written(std::size_t slot) const {
  std::int64_t count = 0;
  const Lanes lanes = outputs_.at(slot).lanes;
  for (std::int64_t lane = lanes.first; lane < lanes.end; ++lane) count += wrote(slot, lane) ? 1 : 0;
  return count;
}

Footprint Trial::footprint(std::size_t slot, bool with_reads) {
  const ValueType& type = rig_.type(slot);
  const Lanes stored = outputs_.at(slot).lanes;
  auto written = static_cast<double>(lanes_written(slot));
  // A store that changes nothing cannot be seen, so a few irregular gaps count as written.
  if (written > 0.9 * static_cast<double>(stored.count())) written = static_cast<double>(stored.count());
  const std::int64_t read_end =
      with_reads ? (end_of_reads(slot) + type.lanes() - 1) / type.lanes() * type.lanes() : 0;
  auto read = static_cast<double>(read_end);
  // Finding gaps takes a launch for each lane, so it is done only where some are likely.
  if (type.lanes() > 1 || read >= 1.4 * elements_)
    read *= regular_density(read_end, [&](std::int64_t lane) { return reads(slot, {lane, lane + 1}); });
  // Rows with gaps between them are too long a pattern to probe, but an output usually shares it.
  for (const auto& [other, output] : outputs_) {
    const bool is_sparse = static_cast<double>(output.lanes.end) > 4 * elements_ * rig_.type(other).lanes();
    if (is_sparse && std::abs(output.lanes.end - read_end) * 20 < read_end)
      read = std::min(read, static_cast<double>(lanes_written(other)));
  }
  const auto bytes = [&](auto lanes) { return static_cast<double>(lanes) * type.lane_bytes; };
  return {bytes(std::min<std::int64_t>(0, stored.first)),
          bytes(std::max(stored.end, read_end)),
          bytes(stored.first),
          bytes(stored.end),
          bytes(read),
          bytes(written)};
}

bool Trial::repeats() {
  return rig_.buffers().empty() || !(reads(rig_.buffers().front(), {}) || reads(rig_.buffers().front(), {}));
}

bool Trial::reads(std::size_t slot, Lanes lanes) {
  for (const auto& [each, output] : outputs_) rig_.fill(each, output.lanes);
  rig_.fill(slot, lanes, true);
  rig_.run(work_);
  bool changed = false;
  for (const auto& [each, output] : outputs_) {
    const ValueType& type = rig_.type(each);
    const Image now = rig_.read(each, output.lanes);
    const Lanes differing = difference(type, now, output.after);
    for (std::int64_t place = differing.first; place < differing.end && !changed; ++place) {
      const bool only_our_change = each == slot && lanes.holds(output.lanes.first + place) &&
                                   same_bits(type, now, output.altered_before, place) &&
                                   same_bits(type, output.after, output.before, place);
      changed = !only_our_change && !lanes_agree(type, now, output.after, place, rounding);
    }
  }
  rig_.fill(slot, lanes);
  return changed;
}

std::int64_t Trial::end_of_reads(std::size_t slot) {
  Lanes last{0, static_cast<std::int64_t>(room_) * rig_.type(slot).lanes()};
  if (!reads(slot, last)) return 0;
  while (last.count() > 1) {
    const std::int64_t middle = last.first + last.count() / 2;
    (reads(slot, {middle, last.end}) ? last.first : last.end) = middle;
  }
  return last.end;
}

}  // namespace headroom

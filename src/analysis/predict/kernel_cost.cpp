#include "analysis/predict/kernel_cost.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/predict/device_rates.hpp"
#include "analysis/predict/occupancy.hpp"

namespace headroom {
namespace {

// In cycles of one SM, which serves one line or one set of banks a cycle and gets one sector a cycle from
// L2. They are rounded from the microbenchmarks of data/reference/h100-sxm.json, unless marked as recalled.
constexpr double memory_latency = 660;
constexpr double l2_latency = 280;
constexpr double l1_latency = 40;
constexpr double block_turnover = 600;  ///< From a block's end to the first instruction of its successor.
constexpr double block_dispatch = 160;
constexpr double part_sector_store = 4;  ///< L2 reads, merges and writes it.
constexpr double one_address_atomic = 1.5;
constexpr double slice_atomic = 0.5;  ///< Neighbouring addresses share a slice of L2.
constexpr double slice_addresses = 256;
// Recalled.
constexpr double dependent_instruction = 4;
constexpr double barrier_wait = 80;  ///< For the slowest warp's round trip through shared memory.
constexpr double replay_latency = 2;
constexpr double loads_in_flight = 4;
constexpr double usual_resident_warps = 32;

// In instructions: a special function has an eighth of the lanes, and a division takes a sequence.
constexpr double least_special = 8;
constexpr double usual_special = 12;
constexpr double flops_in_special_fp64 = 12;

// In cycles of a CPU's core, recalled.
constexpr double locked_operation = 20;
constexpr double line_from_next_cache = 10;
constexpr double conversion = 4;  ///< To or from a double.
constexpr double instructions_a_cycle = 3;

constexpr std::size_t at(Part part) { return static_cast<std::size_t>(part); }

/// The compiler tells only how many spills the code holds, so they are taken to run as often as the rest.
double spill_requests(const KernelCounts& counts) {
  const double runs = counts.code_instructions > 0
                          ? counts.total(&LineCounts::instructions) / counts.code_instructions
                          : counts.warps();
  return counts.resources.spills.value() / 4 * runs;
}

/// A back end may or may not have counted the sequence that a special function becomes.
double slots_of(const LineCounts& line) {
  return std::max(line.thread_instructions, line.special * usual_special);
}

double lanes_of(const AccessCounts& access) {
  return access.requests > 0 ? std::max(1.0, access.threads / access.requests) : 1;
}

}  // namespace

bool has_stray_doubles(const KernelCounts& counts) {
  const auto of_double_width = [](const AccessCounts& access) {
    return access.width == 8 ? access.threads : 0;
  };
  if (counts.holds_doubles || counts.total(Space::global, AccessKind::store, of_double_width) > 0)
    return false;
  return counts.flops()[{DataType::fp64}] > Flops(0) || counts.total(&LineCounts::special_fp64) > 0;
}

void narrow_doubles(KernelCounts& counts) {
  for (LineCounts& line : counts.lines) {
    // Most of these are conversions, which go altogether.
    line.special -= std::min(line.special, line.special_fp64);
    line.special_fp64 = 0;
    const auto doubles = line.flops.find({DataType::fp64});
    if (doubles == line.flops.end()) continue;
    line.flops[{DataType::fp32}] += doubles->second;
    line.flops.erase(doubles);
  }
}

bool splits_warps(const LineCounts& line) { return line.divergent > line.branches * 0.2; }

bool only_picks_threads(const LineCounts& line) {
  return splits_warps(line) && line.all_flops() == Flops(0) && line.accesses.empty() && line.special > 0;
}

bool interleaves_loops(const AccessCounts& access, const KernelCounts& counts) {
  const bool side_by_side = access.sectors < access.least_sectors * 1.5 &&
                            access.least_sectors * sector_bytes >= access.requested().value();
  return access.space == Space::global && side_by_side && lanes_of(access) * access.width >= sector_bytes &&
         access.threads >= counts.threads * 64 && counts.total(&LineCounts::barriers) * 16 < access.requests;
}

KernelCost::KernelCost(const KernelCounts& counts, const Expectation& traffic, Seconds taken,
                       const DeviceProfile& device)
    : device_(device),
      working_(std::max(taken - traffic.fixed.low, taken / 10)),
      each_byte_((traffic.work.low + traffic.work.high) / 2 / std::max(1.0, counts.needed().value())),
      from_cache_(traffic.from_cache),
      scale_() {
  const DeviceSpec& spec = device.spec;
  if (spec.kind == DeviceKind::cpu) {
    units_ = spec.compute_units.value_or(0);
    clock_ = (spec.max_clock > Hertz(0) ? *spec.max_clock : megahertz(3000)).value();
  } else if (const DeviceRates rates(device); rates.units > 0) {
    units_ = rates.units;
    clock_ = spec.max_clock->value();
    lanes_ = rates.units * rates.unit_speed;
  }
  if (const auto peak = rate_of({DataType::fp32}); peak && lanes_ == 0) lanes_ = peak->value() / 2;

  scale_.fill(1);
  // Compilers and hardware turn a warp's integer additions to one address into one, which no count shows.
  const auto plain = parts(counts);
  merges_atomics_ = true;
  const auto merged = parts(counts);
  merges_atomics_ = false;
  for (std::size_t part = 0; part < part_count; ++part)
    merges_atomics_ = merges_atomics_ || (plain[part] > working_ * 1.5 && merged[part] < plain[part] / 2);
  for (std::size_t part = 0; part < part_count; ++part) {
    const Seconds busy = (merges_atomics_ ? merged : plain)[part];
    if (busy > working_) scale_[part] = working_ / busy;
  }
}

std::optional<FlopRate> KernelCost::rate_of(Precision precision) const {
  const auto peak = compute_peak(precision, device_);
  if (peak && peak->precision.tensor == precision.tensor) return peak->rate;
  if (precision.tensor || precision.type == DataType::fp32 || precision.type == DataType::fp64)
    return std::nullopt;
  // The ordinary cores take narrower numbers in pairs.
  const auto single = compute_peak({DataType::fp32}, device_);
  return single ? std::optional(single->rate * 2) : std::nullopt;
}

Seconds KernelCost::arithmetic(const KernelCounts& counts) const {
  auto flops = counts.flops();
  flops[{DataType::fp64}] += Flops(counts.total(&LineCounts::special_fp64) * flops_in_special_fp64);
  Seconds time;
  for (const auto& [precision, count] : flops) {
    if (const auto rate = count > Flops(0) ? rate_of(precision) : std::nullopt) time += count / *rate;
  }
  return time;
}

void KernelCost::add_gpu_access(const AccessCounts& access, Cycles& cycles) const {
  const bool merged = merges_atomics_ && access.kind == AccessKind::atomic;
  const double least_passes = access.requests * std::ceil(access.width / 4.0);
  switch (access.space) {
    case Space::constant:
      return;
    case Space::shared:
      cycles[at(Part::load_unit)] += merged ? access.least_passes : access.passes;
      return;
    case Space::local:
      cycles[at(Part::load_unit)] += least_passes;
      if (access.kind == AccessKind::store)
        cycles[at(Part::last_cache)] += access.requested().value() / sector_bytes;
      return;
    case Space::global:
      break;
  }
  cycles[at(Part::load_unit)] += access.passes;
  // L1 keeps what a block has loaded, and writes through.
  cycles[at(Part::last_cache)] +=
      access.kind == AccessKind::load
          ? access.block_sectors
          : access.least_sectors + (access.sectors - access.least_sectors) * part_sector_store;
  if (access.on_one_address < 1) return;
  const double neighbours = std::min(access.threads / access.on_one_address, slice_addresses);
  cycles[at(Part::atomics)] += access.on_one_address / (merged ? lanes_of(access) : 1) *
                               std::max(one_address_atomic, neighbours * slice_atomic);
}

/// Little's law: the warps' lives, one after another in each of the places that an SM has for them.
double KernelCost::waiting_cycles(const KernelCounts& counts, double issued) const {
  const auto of_loads = [&](double AccessCounts::*count) {
    return counts.total(Space::global, AccessKind::load, count);
  };
  const double warps = std::max(1.0, counts.warps());
  const double requests = of_loads(&AccessCounts::requests);
  const double sectors = std::max(1.0, of_loads(&AccessCounts::sectors));
  const double past_l1 = std::min(1.0, of_loads(&AccessCounts::block_sectors) / sectors);
  const double past_l2 =
      from_cache_
          ? 0
          : std::min(1.0, std::max(counts.read, counts.read_in_sectors).value() / sector_bytes / sectors);
  const double latency = l1_latency + (l2_latency - l1_latency) * std::max(past_l1, past_l2) +
                         (memory_latency - l2_latency) * past_l2;
  const double rounds = requests / std::clamp(requests / warps, 1.0, loads_in_flight);
  // A thread with many registers has several instructions under way.
  const double overlapped = std::clamp(counts.resources.registers / 32.0, 1.0, dependent_instruction);
  // Where barriers come as often as the accesses, the whole block waits out one warp's conflicts.
  const double barriers = counts.total(&LineCounts::barriers);
  const auto of_shared = [&](double AccessCounts::*count) {
    return counts.total(Space::shared, AccessKind::load, count) +
           counts.total(Space::shared, AccessKind::store, count);
  };
  const double held_up =
      std::clamp(barriers / std::max(1.0, of_shared(&AccessCounts::requests)) * loads_in_flight, 1.0,
                 std::max(1.0, counts.resources.block / double{warp_threads}));
  const double replays = of_shared(&AccessCounts::passes) - of_shared(&AccessCounts::least_passes);
  const double lives = warps * block_turnover + rounds * latency +
                       issued * dependent_instruction / overlapped + barriers * barrier_wait +
                       replays * replay_latency * held_up;

  const double blocks = counts.threads / std::max(counts.resources.block, 1);
  const auto held = occupancy_of(counts.resources, device_.spec);
  const double places =
      held ? std::ceil(static_cast<double>(held->threads) / warp_threads) : usual_resident_warps;
  const double busy_units = std::clamp(blocks, 1.0, units_);
  return std::max(lives / std::min(places, warps / busy_units), held ? blocks * block_dispatch : 0);
}

KernelCost::Cycles KernelCost::on_gpu(const KernelCounts& counts) const {
  Cycles cycles = {};
  const double spills = spill_requests(counts);
  double issued = spills;
  cycles[at(Part::load_unit)] = spills;
  cycles[at(Part::last_cache)] = spills / 2 * cache_line_bytes / sector_bytes;
  for (const LineCounts& line : counts.lines) {
    issued += line.instructions * std::max(1.0, slots_of(line) / std::max(1.0, line.thread_instructions));
    for (const AccessCounts& access : line.accesses) add_gpu_access(access, cycles);
  }
  cycles[at(Part::issue)] = issued * warp_threads / (lanes_ / units_ / clock_);
  cycles[at(Part::waiting)] = waiting_cycles(counts, issued);
  return cycles;
}

/// A core runs a group's work items one after another.
KernelCost::Cycles KernelCost::on_cpu(const KernelCounts& counts) const {
  Cycles cycles = {};
  if (has_stray_doubles(counts))
    cycles[at(Part::issue)] = counts.flops()[{DataType::fp64}].value() * conversion;
  for (const LineCounts& line : counts.lines) {
    // The driver may have run them in vectors, in which case the time taken corrects this.
    cycles[at(Part::issue)] += slots_of(line) / instructions_a_cycle;
    for (const AccessCounts& access : line.accesses) {
      if (access.space != Space::global) continue;
      cycles[at(Part::load_unit)] += access.threads;
      const bool outside_loops = access.threads <= counts.threads;
      const bool line_for_each =
          outside_loops ? access.sectors >= access.least_sectors * 4 : interleaves_loops(access, counts);
      const double lines = line_for_each   ? access.threads
                           : outside_loops ? access.sectors - access.least_sectors
                                           : 0;
      cycles[at(Part::last_cache)] += lines * line_from_next_cache;
      if (access.kind == AccessKind::atomic)
        cycles[at(Part::atomics)] +=
            std::max(access.on_one_address, access.threads / units_) * locked_operation;
    }
  }
  return cycles;
}

std::array<Seconds, part_count> KernelCost::parts(const KernelCounts& counts) const {
  std::array<Seconds, part_count> busy = {};
  if (knows_units()) {
    const Cycles cycles = device_.spec.kind == DeviceKind::cpu ? on_cpu(counts) : on_gpu(counts);
    const double busy_units = std::clamp(counts.threads / std::max(counts.resources.block, 1), 1.0, units_);
    // Atomics on one address take turns however many units there are.
    for (std::size_t part = 0; part < part_count; ++part)
      busy[part] = Seconds(cycles[part] / clock_ / (part == at(Part::atomics) ? 1 : busy_units));
  }
  busy[at(Part::memory)] =
      each_byte_ * std::max(counts.needed(), counts.read_in_sectors + counts.written_in_sectors).value();
  busy[at(Part::arithmetic)] = arithmetic(counts);
  for (std::size_t part = 0; part < part_count; ++part) busy[part] = busy[part] * scale_[part];
  return busy;
}

std::pair<Part, Seconds> KernelCost::busiest(const KernelCounts& counts) const {
  const auto busy = parts(counts);
  const auto part = std::max_element(busy.begin(), busy.end()) - busy.begin();
  return {static_cast<Part>(part), busy.at(static_cast<std::size_t>(part))};
}

// The parts overlap, but not perfectly: two that are equally busy take about 1.4 times as long as one.
Seconds KernelCost::time(const KernelCounts& counts) const {
  double squares = 0;
  for (const Seconds busy : parts(counts)) squares += busy.value() * busy.value();
  return Seconds(std::sqrt(squares));
}

std::optional<TimeRange> KernelCost::useful_work(const KernelCounts& counts) const {
  if (lanes_ <= 0) return std::nullopt;
  // An allowance for finding its own index, and for each address, loop and barrier.
  double useful = -16 * counts.threads;
  double floating = 0;
  double special = 0;
  for (const LineCounts& line : counts.lines) {
    if (only_picks_threads(line)) continue;
    useful += line.thread_instructions - (3 * line.branches + 2 * line.barriers) * warp_threads;
    for (const AccessCounts& access : line.accesses) useful -= 4 * access.threads;
    for (const auto& [precision, count] : line.flops) floating += precision.tensor ? 0 : count.value() / 2;
    special += line.special;
  }
  useful = std::max(useful, floating);
  // All but floats have half the lanes.
  const double slowest = floating / tuned_arithmetic_share + (useful - floating) * 2;
  const Seconds by_type = arithmetic(counts);
  return TimeRange{std::max(by_type, Seconds(std::max(useful, special * least_special) / lanes_)),
                   std::max(by_type / tuned_arithmetic_share,
                            Seconds(std::max(slowest, useful + special * usual_special) / lanes_))};
}

}  // namespace headroom

#include "analysis/judge/judgement.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/catalogue/cpu_layout.hpp"
#include "analysis/catalogue/readings.hpp"
#include "analysis/judge/arithmetic.hpp"
#include "analysis/judge/completed.hpp"
#include "analysis/judge/counted_kernel.hpp"
#include "analysis/judge/links.hpp"
#include "analysis/judge/model_step.hpp"
#include "analysis/predict/fixed_cost.hpp"

namespace headroom {
namespace {

/// The longest time that is still healthy. Fixed costs vary far more than bandwidth does.
Seconds slowest_healthy(const Expectation& expected, Op op) {
  const Seconds at_limit = expected.total().high / healthy_share;
  if (op == Op::launch || !expected.mostly_fixed()) return at_limit;
  // A driver may split a copy or a memset of an odd size in two.
  const double slack = op == Op::d2d || op == Op::memset ? 1.5 : 1;
  const Seconds leeway = std::max(expected.fixed.high, microseconds(2)) * slack;
  return std::max(at_limit, expected.total().high + leeway);
}

void find_expectation(Judgement& c) {
  Observation ideal = c.seen;
  if (c.transfer()) ideal.host_memory = MemoryKind::pinned;
  c.time = c.seen.time;
  if (!c.seen.bytes && c.seen.rate) {
    ideal.bytes = large_enough(ideal.op, c.device);
    ideal.flops.reset();
    if (ideal.timing == Timing::unknown) ideal.timing = c.transfer() ? Timing::host_wait : Timing::events;
    c.time = *ideal.bytes / *c.seen.rate;
  }
  c.expected = expectation(ideal, c.device);
  if (!c.expected || !c.time) return;
  // Only a kernel that Headroom repeated itself is known to have found its data in the cache.
  const bool known_warm = c.seen.timed_by_headroom && c.seen.timing != Timing::device;
  if (!known_warm && c.seen.bytes && *c.time > slowest_healthy(*c.expected, ideal.op)) {
    ideal.cold_cache = true;
    const Expectation cold = *expectation(ideal, c.device);
    if (slowest_healthy(cold, ideal.op) > slowest_healthy(*c.expected, ideal.op)) c.expected = cold;
  }
}

/// A verdict's floor and its expected time must speak of the same path.
void reconcile_with_peak(Judgement& c) {
  if (!c.expected || !c.peak || !c.seen.bytes) return;
  const Seconds floor = *c.seen.bytes / c.peak->rate;
  if (product_in_cache(c) && *c.seen.time < floor) {
    c.peak.reset();
    c.expected->from_cache = true;
    return;
  }
  if (c.expected->total().low >= floor || (c.product && fits_cache(*c.seen.bytes / 4, c.spec()))) return;
  if (c.seen.timed_by_headroom && c.expected->from_cache) {
    c.peak.reset();
    return;
  }
  TimeRange& work = c.expected->work;
  work.low = floor * (1 + 1e-9) - c.expected->fixed.low;
  work.high = std::max(work.high, floor * (1 + 1e-9) - c.expected->fixed.high);
}

/// Without a peak, only a rate far over the measured one is sure not to be main memory's.
bool far_over_measured_rate(const Judgement& c) {
  if (c.seen.timed_by_headroom || c.device.state.busy.value_or(false)) return false;
  Observation large;
  large.op = c.seen.op;
  large.bytes = large_enough(large.op, c.device);
  large.timing = Timing::events;
  const auto expected = expectation(large, c.device);
  return expected && !expected->mostly_fixed() && *c.seen.rate > *large.bytes / expected->work.low * 1.5;
}

bool under_fixed_cost(const Judgement& c) {
  if (!c.seen.time) return false;
  if (c.seen.op == Op::launch && !c.typed()) return *c.seen.time < c.expected->fixed.low / 20;
  // A profiler or a benchmark knows its own clock, and a CPU's loop has no fixed cost beyond a cycle.
  if (!c.typed()) return false;
  if (!c.on_gpu()) return *c.seen.time < microseconds(0.00025);
  Seconds least = fixed_cost(c.seen.op, c.seen.timing, c.device).time.low * least_fixed_share;
  // It may be a profiler's figure, which holds none of the host's part.
  if (c.seen.timing == Timing::unknown) least = std::min(least, microseconds(0.6));
  if (c.seen.op == Op::launch) least = std::max(least, c.expected->work.low * least_fixed_share);
  return *c.seen.time < least;
}

bool over_path(const Judgement& c) {
  if (!c.seen.rate) return false;
  if (is_collective(c.seen.op)) return c.peak && *c.seen.rate > c.path->most * peak_tolerance;
  if (!c.peak) return !c.product && far_over_measured_rate(c);
  // An operator runs once, so the cache can hold no more than the end of its inputs and of its result.
  if (c.seen.operation) {
    const Bytes missed = *c.seen.bytes - last_level_cache(c.spec()).value_or(Bytes(0)) * 2;
    return missed / *c.seen.time > c.peak->rate * peak_tolerance ||
           *c.seen.rate > c.peak->rate * most_cache_speedup(c.spec());
  }
  const bool cache_helps = c.seen.timed_by_headroom && !c.transfer() && c.seen.bytes &&
                           fits_cache(*c.seen.bytes / 4, c.spec()) &&
                           *c.seen.rate < c.peak->rate * most_cache_speedup(c.spec());
  return *c.seen.rate > c.peak->rate * peak_tolerance && !cache_helps;
}

/// Every limit that no fix and no luck can pass is checked here, before any other verdict is considered.
Excess find_excess(const Judgement& c) {
  if (under_fixed_cost(c)) return Excess::fixed_cost;
  if (over_path(c)) return Excess::rate;
  const double effort = c.seen.operation ? c.seen.operation->effort : 1;
  if (c.compute && c.seen.flop_rate && *c.seen.flop_rate * effort > most_arithmetic(*c.compute, c))
    return Excess::arithmetic;
  const auto needed = c.footprint();
  return c.typed() && needed && c.spec().memory_size && *needed > *c.spec().memory_size ? Excess::capacity
                                                                                        : Excess::none;
}

double useful_compute(const Utilisation& used) { return loads_fill_sms(used) ? 0 : used.compute.value_or(0); }

/// From a profiler's shares of the peaks, which hold for any device. Only useful work is a limit: the SMs'
/// share counts their load units too, and then it is no higher than the memory system's.
Outcome from_utilisation(const Judgement& c) {
  const Utilisation& used = *c.seen.utilisation;
  constexpr double limit = attainable_utilisation * healthy_share;
  if (used.dram.value_or(0) >= limit || useful_compute(used) >= limit) return Outcome::at_limit;
  if (c.seen.time && *c.seen.time <= microseconds(10)) return Outcome::latency_bound;
  // Without main memory's own share, a busy memory system may be that or only a cache.
  if (!used.dram && used.memory.value_or(0) >= limit && !loads_fill_sms(used)) return Outcome::unknown;
  return (used.dram || used.memory) && used.compute ? Outcome::headroom : Outcome::unknown;
}

/// With no size, a time may still be too short to be anything but fixed cost.
Outcome from_time_alone(const Judgement& c) {
  if (!c.seen.time || !c.on_gpu() || c.seen.bytes) return Outcome::unknown;
  const TimeRange fixed = fixed_cost(c.seen.op, c.seen.timing, c.device).time;
  return *c.seen.time <= fixed.middle() * 2 ? Outcome::latency_bound : Outcome::unknown;
}

/// Benchmarks report from 3 to 300 us for healthy launches on other makers' drivers.
bool launch_cost_unpredictable(const Judgement& c) {
  return c.seen.op == Op::launch && !c.seen.tool.empty() && c.expected->basis == Basis::estimated &&
         c.traits.maker != Maker::nvidia && *c.time < milliseconds(1);
}

Outcome decide(const Judgement& c) {
  if (c.seen.utilisation) {
    const Outcome outcome = from_utilisation(c);
    if (outcome != Outcome::unknown) return outcome;
  }
  if (c.excess_of == Excess::capacity || c.tensor_peak_needed() || c.needs_faster_mode())
    return Outcome::unknown;
  if (c.excess_of != Excess::none) {
    // The device timed it and we counted it, so the fault is ours.
    if (c.seen.operation || c.cost) return Outcome::unknown;
    // A benchmark waits for its copies, so a link that we only assumed must be another.
    const bool link_assumed = c.transfer() && !on_host_dram(c.spec()) && c.spec().link &&
                              c.spec().link->provenance != Provenance::stated;
    return link_assumed && !c.typed() ? Outcome::unknown : Outcome::above_peak;
  }
  if (!c.expected) return from_time_alone(c);
  if (!c.time || c.outruns_busy_ceiling() || c.outruns_tuned_kernel()) return Outcome::unknown;
  if (c.product && !c.compute && c.expected->bound_by_arithmetic) return Outcome::unknown;
  if (*c.time <= slowest_healthy(*c.expected, c.seen.op)) {
    return c.seen.op != Op::launch && c.expected->mostly_fixed() ? Outcome::latency_bound : Outcome::at_limit;
  }
  if (launch_cost_unpredictable(c) || c.seen.shared_device) return Outcome::unknown;
  // Half of the roofline is missing: the bytes, or the peak for this much arithmetic.
  if (c.seen.flops && ((!c.seen.bytes && !c.product) || c.arithmetic_unknown())) return Outcome::unknown;
  return Outcome::headroom;
}

/// The largest share of any peak that the operation is known to use.
std::optional<double> share_of_peak(const Judgement& c) {
  double share = 0;
  if (c.peak && c.seen.rate) share = *c.seen.rate / c.peak->rate;
  if (c.compute && c.seen.flop_rate) share = std::max(share, *c.seen.flop_rate / c.compute->rate);
  if (const auto& used = c.seen.utilisation) {
    const double memory = loads_fill_sms(*used) ? 0 : used->memory.value_or(0);
    share = std::max({share, used->dram.value_or(memory), useful_compute(*used)});
  }
  return share > 0 ? std::optional(share) : std::nullopt;
}

/// What is expected of a counted kernel's bytes alone; empty for any other observation.
std::optional<Expectation> counted_traffic(const Judgement& c, const std::optional<Expectation>& measured) {
  if (!c.seen.counts || !c.seen.time || !c.seen.bytes) return std::nullopt;
  if (measured) return measured;
  Judgement bytes_alone = c;
  bytes_alone.seen.flops.reset();
  find_expectation(bytes_alone);
  return bytes_alone.expected;
}

Judgement held_to_limits(const Observation& observation, const DeviceProfile& device,
                         const std::optional<Expectation>& of_traffic) {
  Judgement c = {observation, device, traits_of(device.spec, device.state), completed(observation),
                 path_peak(observation.op, device.spec)};
  // A GPU on the host's memory has no counter for its share of that.
  if (auto& used = c.seen.utilisation;
      used && !used->dram && device.spec.shares_host_memory && c.peak && c.seen.rate)
    used->dram = std::min(1.0, *c.seen.rate / c.peak->rate);
  if (c.seen.step) {
    hold_model_to_limits(c);
    return c;
  }
  if (is_collective(observation.op)) {
    expect_collective(c);
    c.excess_of = find_excess(c);
    settle_collective(decide(c), c);
    return c;
  }
  settle_arithmetic(c);
  if (c.product) {
    expect_product(c);
  } else if (c.seen.operation) {
    c.expected = of_traffic ? of_traffic : expectation(c.seen, device);
    c.time = c.seen.time;
  } else if (const auto traffic = counted_traffic(c, of_traffic)) {
    expect_counted(c, *traffic);
  } else if (of_traffic && c.seen.time) {
    c.expected = with_arithmetic(
        of_traffic, {c.seen.op, c.seen.bytes, c.seen.flops, precision_of(c.seen), c.seen.accumulate},
        c.seen.timing, device);
    c.time = c.seen.time;
  } else {
    find_expectation(c);
  }
  reconcile_with_peak(c);
  c.excess_of = find_excess(c);
  c.outcome = decide(c);
  return c;
}

Observation faster_by(double factor, Observation seen) {
  if (seen.time) seen.time = *seen.time / factor;
  if (seen.rate) seen.rate = *seen.rate * factor;
  if (seen.flop_rate) seen.flop_rate = *seen.flop_rate * factor;
  if (!seen.utilisation) return seen;
  for (auto* share : {&seen.utilisation->dram, &seen.utilisation->memory, &seen.utilisation->compute}) {
    if (*share) **share *= factor;
  }
  return seen;
}

}  // namespace

bool Judgement::users_code() const {
  const bool library_call = seen.library_call || is_collective(seen.op) || transfer() ||
                            seen.op == Op::memset || seen.op == Op::d2d || seen.op == Op::launch;
  return !library_call &&
         (seen.tool.empty() || seen.timed_by_headroom || seen.op == Op::kernel || seen.op == Op::matmul);
}

bool Judgement::arithmetic_unknown() const {
  if (forecast || (cost && (!seen.flops || cost->rate_of(precision_of(seen))))) return false;
  if (seen.utilisation && seen.utilisation->compute) return false;
  if (!seen.flops && !product) return (seen.op == Op::kernel || seen.op == Op::matmul) && !seen.operation;
  // No device is bound by arithmetic at half a FLOP a byte.
  return !compute && !(seen.bytes && seen.flops && seen.flops->value() <= 0.5 * seen.bytes->value());
}

std::optional<Bytes> Judgement::footprint() const {
  if (forecast) return forecast->memory.needed();
  if (product && seen.shape) {
    // The products of a batch may share an operand.
    const double shared = std::max(product->m, product->n) * product->k * element_bytes(product->type);
    return product->bytes() - Bytes(shared * (product->batch - 1));
  }
  // A kernel may pass over its arrays many times, and managed memory spills to the host.
  if (!has_array_size(seen.op) || !(given.size || given.bytes) || !seen.size ||
      seen.host_memory == MemoryKind::managed)
    return std::nullopt;
  const bool may_be_in_place = arrays_moved(seen.op) == 1 || seen.op == Op::scale || seen.op == Op::dot;
  return *seen.size * (may_be_in_place ? 1 : 2);
}

bool Judgement::flaw_explains_it() const {
  return is(Outcome::headroom) && as_given && time &&
         *time <= slowest_healthy(*as_given, seen.op) * notable_gain;
}

bool Judgement::needs_faster_mode() const {
  if (excess_of != Excess::rate || !peak || !spec().peak || device.state.power_mode.empty() ||
      seen.timed_by_headroom)
    return false;
  if (seen.bytes && fits_cache(*seen.bytes / 4, spec())) return false;
  const auto readings = other_readings(spec());
  return std::any_of(readings.begin(), readings.end(), [&](const OtherReading& reading) {
    return *seen.rate / peak->rate <= *reading.spec.peak / *spec().peak;
  });
}

bool Judgement::outruns_busy_ceiling() const {
  if (!device.state.busy.value_or(false) || seen.timed_by_headroom || !ceiling_is_own() || !time ||
      !seen.rate)
    return false;
  const auto usual = attainable_rate(seen.op, spec());
  if (usual && *seen.rate >= usual->low * healthy_share) return false;
  return !expected->mostly_fixed() && *time * 1.5 < expected->total().low;
}

bool Judgement::outruns_tuned_kernel() const {
  if (!seen.timed_by_headroom || !seen.bytes || !time || !expected) return false;
  if (peak && (expected->grounds != Grounds::yardstick || excess_of != Excess::none)) return false;
  if (transfer() || product || seen.operation || expected->bound_by_arithmetic) return false;
  // Wide enough for a kernel that suits the caches better, and for a CPU's slow waking of its threads.
  return expected->basis == Basis::measured &&
         *time * (on_gpu() ? 3 : 4) + expected->fixed.high < expected->work.low;
}

bool Judgement::peak_bounds_gain() const {
  if (is_collective(seen.op)) return false;
  // Integer products pass the peak that a prompt is held to.
  if (forecast && expected && expected->bound_by_arithmetic) return false;
  // A virtual machine, or a few cores, may be given a small part of a CPU's memory.
  if (!on_gpu() && ceiling_is_own()) return false;
  if (mended && mended->type != product->type) return false;
  if (expected && (expected->share.core_limit || expected->grounds == Grounds::instruction_rate))
    return false;
  if (is(Outcome::headroom) && expected && expected->mostly_fixed() && !seen.utilisation) return false;
  return (peak && seen.rate) || (compute && seen.flop_rate) || seen.utilisation;
}

bool Judgement::typical_if_faster_by(double speedup) const {
  if (!expected || !time) return false;
  const Seconds corrected = *time / speedup;
  return corrected >= expected->total().low / 1.03 && corrected <= expected->total().high * 1.1;
}

std::optional<Seconds> Judgement::excess() const {
  if (!expected || !seen.time || !is(Outcome::headroom) || arithmetic_unknown()) return std::nullopt;
  return std::max(Seconds(0), *seen.time - expected->total().low);
}

RateRange Judgement::expected_rates() const {
  const Bytes bytes = *seen.rate * *time;
  return {bytes / expected->total().high, bytes / expected->total().low};
}

std::optional<ExpectedTime> Judgement::expected_at_size() const {
  if (!expected || (!seen.bytes && seen.rate) || (product && !seen.shape)) return std::nullopt;
  return (as_given ? as_given : expected)->time();
}

std::optional<double> Judgement::share_of_ceiling() const {
  if (is(Outcome::unknown) || is(Outcome::above_peak)) return std::nullopt;
  if (seen.utilisation && seen.utilisation->compute)
    return std::min(1.0, share_of_peak(*this).value_or(0) / attainable_utilisation);
  return expected && time ? std::optional(std::min(1.0, 1 / slowdown())) : std::nullopt;
}

std::optional<double> Judgement::most_gain() const {
  if (is(Outcome::unknown) || is(Outcome::above_peak)) return std::nullopt;
  if (arithmetic_unknown() && !is(Outcome::at_limit)) return std::nullopt;
  if (const auto share = share_of_peak(*this); share && peak_bounds_gain()) return std::max(1.0, 1 / *share);
  if (!expected || !time || is(Outcome::latency_bound)) return std::nullopt;
  // Fewer blocks can gain more than the time expected of this grid suggests.
  if (seen.op == Op::launch && !expected->mostly_fixed()) return std::nullopt;
  return std::max(1.0, *time / expected->total().low);
}

std::optional<int> usable_cores(const DeviceProfile& cpu) {
  const auto cores = cpu.spec.compute_units ? cpu.spec.compute_units : cpu_layout(cpu.spec).cores;
  const auto& allowed = cpu.state.allowed_cpus;
  return cores && allowed ? std::min(cores, allowed) : std::max(cores, allowed);
}

Judgement compare_with_limits(const Observation& observation, const DeviceProfile& device,
                              const std::optional<Expectation>& of_traffic) {
  Judgement c = held_to_limits(observation, device, of_traffic);
  // An operator's expectation does not depend on its time, and a trace has thousands to work out.
  const std::optional<Expectation>& known = observation.operation ? c.expected : of_traffic;
  for (const double factor : {1 / borderline_factor, borderline_factor}) {
    const Judgement other = held_to_limits(faster_by(factor, observation), device, known);
    if (other.outcome != c.outcome && other.seen.accumulate == c.seen.accumulate) c.across = other.outcome;
  }
  return c;
}

}  // namespace headroom

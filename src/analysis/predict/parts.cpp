#include "analysis/predict/parts.hpp"

namespace headroom {
namespace {

/// Arrays that are not much larger than the cache are still served from it in part.
bool arrays_were_cramped(const DeviceProfile& device) {
  return std::any_of(device.results.begin(), device.results.end(), is_cache_resident);
}

}  // namespace

Seconds at_largest_rate(Bytes bytes, const Sweep& sweep, Seconds fixed) {
  return (sweep.time_at(sweep.largest(), fixed) - fixed) * (bytes / sweep.largest());
}

Expectation from_rates(Bytes bytes, const AttainableRate& rates, const FixedCost& fixed) {
  return {fixed.time,
          {bytes / rates.high, bytes / rates.low},
          Basis::estimated,
          Grounds::class_share,
          rates.share};
}

Expectation from_sweep(Bytes bytes, const Sweep& sweep, Seconds sampled, const FixedCost& fixed, double doubt,
                       const DeviceProfile& device) {
  const Seconds time = sweep.time_at(bytes, sampled);
  const Seconds least = sweep.time_at(sweep.smallest(), sampled);
  if (fixed.basis != Basis::estimated || device.spec.kind == DeviceKind::cpu || sampled < least / 2) {
    Expectation expected = {fixed.time, within_doubt(std::max(Seconds(0), time - sampled), doubt),
                            basis_of_results(device), Grounds::results};
    if (fixed.basis == Basis::estimated && device.spec.kind == DeviceKind::gpu && expected.mostly_fixed()) {
      expected.basis = Basis::estimated;
      expected.grounds = Grounds::fixed_cost_unmeasured;
    }
    return expected;
  }
  // Small samples, of which an unknown part is fixed cost.
  return {fixed.time,
          {std::max(Seconds(0), time - fixed.time.high),
           sweep.time_at(bytes, std::min(fixed.time.low, least / 2))},
          Basis::estimated,
          Grounds::small_sizes};
}

bool reaches_far_enough(const Sweep& sweep, Seconds fixed, bool through_cache, const DeviceProfile& device) {
  return sweep.time_at(sweep.largest(), fixed) > fixed * 3 &&
         !(through_cache && (fits_cache(sweep.largest(), device.spec) || arrays_were_cramped(device)));
}

Expectation of_yardstick(const std::string& kernel, Seconds time, TimeRange fixed, Bytes bytes,
                         const DeviceSpec& spec) {
  const TimeRange work = within_doubt(std::max(Seconds(0), time - fixed.low), 1.03);
  return {fixed, work, Basis::measured, Grounds::yardstick, {}, kernel, fits_cache(bytes, spec)};
}

Expectation widened(Expectation expected, double slower) {
  expected.work.high = expected.work.high * slower;
  expected.basis = Basis::estimated;
  expected.grounds = Grounds::much_smaller_sizes;
  return expected;
}

Expectation of_fixed_cost(Op op, Timing timing, const DeviceProfile& device) {
  const FixedCost fixed = fixed_cost(op, timing, device);
  return {fixed.time,
          {},
          fixed.basis,
          fixed.basis == Basis::estimated ? Grounds::class_of_machine : Grounds::results};
}

std::optional<Expectation> of_weightless(Op op, Bytes bytes, Timing timing, const DeviceProfile& device) {
  if (bytes > weightless_anywhere || device.spec.kind != DeviceKind::gpu) return std::nullopt;
  Expectation expected = of_fixed_cost(op, timing, device);
  expected.work.high = bytes / gigabytes_per_second(8);
  return expected;
}

}  // namespace headroom

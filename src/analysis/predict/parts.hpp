#pragma once

// What the predictions of all workloads are built from: measured sweeps, class ranges and fixed costs.

#include <algorithm>
#include <optional>

#include "analysis/predict/expectation.hpp"
#include "analysis/predict/fixed_cost.hpp"
#include "analysis/predict/sweep.hpp"

namespace headroom {

inline TimeRange within_doubt(Seconds time, double doubt) { return {time / doubt, time * doubt}; }
inline TimeRange slower_of(TimeRange a, TimeRange b) {
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Seconds at_largest_rate(Bytes bytes, const Sweep& sweep, Seconds fixed);

/// Whether the largest sample says anything about main memory or the link.
bool reaches_far_enough(const Sweep& sweep, Seconds fixed, bool through_cache, const DeviceProfile& device);

Expectation from_rates(Bytes bytes, const AttainableRate& rates, const FixedCost& fixed);

/// `sampled` is the fixed cost that the sweep's own times hold.
Expectation from_sweep(Bytes bytes, const Sweep& sweep, Seconds sampled, const FixedCost& fixed, double doubt,
                       const DeviceProfile& device);

/// From the time of one of Headroom's own kernels over the same bytes, of which `fixed.low` is fixed cost.
Expectation of_yardstick(const std::string& kernel, Seconds time, TimeRange fixed, Bytes bytes,
                         const DeviceSpec& spec);

/// For a size far beyond the samples.
Expectation widened(Expectation expected, double slower);

Expectation of_fixed_cost(Op op, Timing timing, const DeviceProfile& device);

/// For so few bytes that the device's bandwidth need not be known.
std::optional<Expectation> of_weightless(Op op, Bytes bytes, Timing timing, const DeviceProfile& device);

}  // namespace headroom

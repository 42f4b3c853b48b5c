#pragma once

// Shares the counters that were sampled during a run among the kernels that ran meanwhile.

#include <vector>

#include "analysis/model/counter_sample.hpp"

namespace headroom {

/// Adds to the linked trace's `traffic` what one launch does, for each kernel and grid that was sampled for
/// long enough with the device to itself. If another process used the device, it says so in `no_counters`.
void add_sampled_traffic(Timeline& trace, std::vector<CounterSample> samples);

}  // namespace headroom

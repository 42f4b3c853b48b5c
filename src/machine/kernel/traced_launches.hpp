#pragma once

// Counting the OpenCL kernels of a traced program after it has ended, from a few work-groups of each launch.

#include "analysis/model/timeline.hpp"

namespace headroom {

/// Gives the trace's kernels their counts, costliest first, for a few seconds. A note says why a costly one
/// has none.
void count_opencl_kernels(Timeline& trace);

}  // namespace headroom

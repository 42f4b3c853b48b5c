#pragma once

#include "machine/benchmarks/harness/array_size.hpp"
#include "machine/kernel/rig.hpp"

namespace headroom {

/// Completes the plan, times the kernel at each size and in other shapes, and judges it. A kernel that goes
/// wrong, or that our guesses do not suit, gets a verdict with no time.
/// `add_ceilings` gives the device its rates of arithmetic, and is called only where they are needed.
Answer benchmark_kernel(const Stage& stage, Plan plan, DeviceProfile device, const MemoryRoom& room,
                        const std::function<void(DeviceProfile&)>& add_ceilings);

}  // namespace headroom

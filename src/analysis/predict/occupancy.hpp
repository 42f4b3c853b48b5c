#pragma once

// How many of a kernel's threads an SM holds at once.

#include <optional>

#include "analysis/model/device_spec.hpp"
#include "analysis/model/launch_resources.hpp"

namespace headroom {

/// Empty without a block's size, for a block that cannot run, and for any device but a CUDA one.
std::optional<Occupancy> occupancy_of(const LaunchResources& taken, const DeviceSpec& spec);

}  // namespace headroom

#pragma once

// The few small sizes at which a kernel is probed so that its laws can be fitted.

#include <functional>

#include "machine/kernel/inference.hpp"

namespace headroom {

/// Probes at growing sizes until `is_lawful` accepts the last three or the next would take too long. Where
/// the sides of the timed size may differ, probes with unequal sides follow. The last is the further size. A
/// fixed size that is itself quick to count gives the only probe.
std::vector<Probe> climb_ladder(Laboratory& lab,
                                const std::function<bool(const std::vector<Probe>&)>& is_lawful);

/// The fixed size's own probe, if it is counted within this effort.
std::optional<Probe> count_whole(Laboratory& lab, double most_effort);

}  // namespace headroom

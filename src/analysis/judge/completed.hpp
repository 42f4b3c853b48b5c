#pragma once

// An observation's size, bytes, time and rates follow from one another.

#include "analysis/model/observation.hpp"

namespace headroom {

/// With each figure that follows from the others, and without those that are not positive or do not apply.
Observation completed(Observation seen);

}  // namespace headroom

#pragma once

// A saved answer of `headroom kernel` holds counts, times and the device: enough to judge it again anywhere.

#include <optional>

#include "analysis/model/answer.hpp"

namespace headroom {

/// Empty if no kernel in it was both counted and timed.
std::optional<Answer> judged_again(Answer saved);

}  // namespace headroom

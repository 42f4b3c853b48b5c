#pragma once

// Times what a traced program's fixes would run in place of its operators.

#include "analysis/model/timeline.hpp"
#include "machine/benchmarks/harness/bench.hpp"

namespace headroom {

/// Gives those that could be timed within about a second, with their times. Each result is checked.
std::vector<TimedReplacement> time_replacements(Bench& bench, const std::vector<TimedReplacement>& wanted);

}  // namespace headroom

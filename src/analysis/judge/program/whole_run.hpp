#pragma once

// What the answer on a run that is judged as a whole still says of its loop, and of where a fix belongs.

#include "analysis/judge/program/replay.hpp"

namespace headroom::program {

/// None in a profiler's trace, or in one so long that replaying each piece of work would take too much
/// memory.
Steps loop_of_whole_run(const Program& program);

/// The mean of the loop's steps after the first, in a replay of the whole run.
StepTimes mean_step(const Program& program, const Steps& loop, std::vector<Edit> edits);

/// The call whose line gains most from a fix, for a rule that names none.
std::optional<std::uint32_t> call_that_gains_most(const Program& program, const Edit& edit);

}  // namespace headroom::program

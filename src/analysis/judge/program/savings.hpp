#pragma once

// What each fix would save a program, by replaying its timeline with that fix.

#include <vector>

#include "analysis/judge/program/program.hpp"
#include "analysis/judge/program/replay.hpp"
#include "analysis/model/finding.hpp"

namespace headroom::program {

struct Savings {
  std::vector<model::Finding> findings;  ///< The largest first. No time is in two of their savings.
  Seconds avoidable;                     ///< With all the fixes.
  Nanos tracing = 0;
  /// Where the program has steps: one as it was traced, without the profiler, and with all the fixes too.
  StepTimes traced;
  StepTimes step;
  StepTimes fixed;
  Steps loop;  ///< Of a program that is judged as a whole. `step` and `fixed` are then its mean step.
};

Holder holder_of(const StepTimes& times);

Savings find_savings(const Program& program);

/// A saving under this is within the noise of a run, and not worth a change.
Nanos smallest_saving(const Program& program);

}  // namespace headroom::program

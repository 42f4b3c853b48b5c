#pragma once

// What a fix would run in place of an operator. With the device at hand, that is timed rather than estimated.

#include "analysis/judge/program/judge_program.hpp"

namespace headroom::program {

/// Those that the findings' savings rest on, the weightiest first. Their times are still to be filled in.
std::vector<TimedReplacement> replacements_to_time(const ProgramJudgement& judged);

/// Empty unless this product, or a plain pass over this operator's bytes, was timed.
std::optional<Nanos> timed_replacement(const Timeline& trace, const model::Operator& work);

}  // namespace headroom::program

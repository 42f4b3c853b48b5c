#pragma once

// Operators and lines are learned from a few of a program's calls, since learning slows it. These give them
// to the like calls that ran undisturbed.

#include "analysis/model/timeline.hpp"

namespace headroom {

/// Copies learned operators, with their lines, onto the calls from `first_call` up to `end_call`, by matching
/// runs of calls with the same kernels and grids. It changes nothing if many of their kernels have no match
/// that took as long, as when shapes vary from step to step.
void spread_operators(Timeline& trace, std::uint32_t first_call, std::uint32_t end_call);

/// Gives each call that has no source that of a like call.
void spread_sources(Timeline& trace);

}  // namespace headroom

#pragma once

// Judging a kernel that nothing describes by the counters that were sampled while it ran, and what mending
// such kernels would save the program.

#include "analysis/judge/rules.hpp"

namespace headroom::program {

/// `seen` is the launch with its time. `source` is where it was launched, and may be null.
Judgement judge_by_samples(Observation seen, const WorkType& type, const SampledUse& use,
                           const TracedSource* source, const DeviceProfile& device);

/// One for each cause, of the user's own kernels that are far from every limit, by their samples or their
/// counts.
std::vector<causes::Proposal> far_from_limits(const Program& program);

}  // namespace headroom::program

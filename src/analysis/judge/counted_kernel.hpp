#pragma once

// A kernel whose work was counted: its place on the roofline, and its causes. A cause edits the counts as its
// fix would, and the cost model says what that saves.

#include <functional>
#include <optional>
#include <vector>

#include "analysis/judge/judgement.hpp"
#include "analysis/predict/kernel_cost.hpp"

namespace headroom {
namespace causes {

/// What a rule on counts is given: a kernel that has headroom.
struct CountedKernel {
  const Judgement& c;
  const KernelCounts& counts;
  const KernelCost& cost;
};

struct KernelProposal {
  model::Finding finding;
  std::function<void(KernelCounts&)> edit;
};

/// Where a fault is worst.
struct Site {
  const LineCounts* line = nullptr;
  const AccessCounts* access = nullptr;  ///< Null for a fault of the line as a whole.
  evidence::InKernel at;

  /// A fault that was counted is shown, unless the time taken casts doubt on its cost.
  model::Finding finding(evidence::OfKernel seen, Fix fix, Odds odds = Odds::shown) const;
};

/// Each takes how much a place wastes. Empty where none wastes anything.
std::optional<Site> worst_line(const KernelCounts& counts,
                               const std::function<double(const LineCounts&)>& waste);
std::optional<Site> worst_access(const KernelCounts& counts,
                                 const std::function<double(const AccessCounts&)>& waste);

/// Leaves `share` of the requests, each as it was, and drops the instructions of the others.
void thin_out(LineCounts& line, AccessCounts& access, double share);

}  // namespace causes

/// Takes the arithmetic from the counts, unless the user gave it, and sets `compute`, `expected`, `time` and
/// `cost`. `traffic` is what is expected of the bytes alone.
void expect_counted(Judgement& c, const Expectation& traffic);

/// Puts the counted causes among `c.findings`, costliest first, and drops the guesses that they settle.
void add_counted_causes(Judgement& c);

}  // namespace headroom

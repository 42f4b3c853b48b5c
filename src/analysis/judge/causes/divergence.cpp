// A warp's threads take different paths, so it runs each path with some of its lanes idle.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::divergence {
namespace {

/// The share of a line's instructions that full warps would need.
double share_needed(const LineCounts& line, double full) {
  return line.instructions > 0 ? std::min(1.0, line.thread_instructions / full / line.instructions) : 1;
}

void regroup(KernelCounts& counts, double full) {
  for (LineCounts& line : counts.lines) {
    // A range of threads is picked by a comparison and a branch.
    if (only_picks_threads(line)) {
      line.special = 0;
      line.thread_instructions = std::min(line.thread_instructions, line.branches * 3 * full);
    }
    const double share = share_needed(line, full);
    line.instructions *= share;
    for (AccessCounts& access : line.accesses) {
      if (access.space != Space::shared) continue;
      for (const auto count : {&AccessCounts::requests, &AccessCounts::passes, &AccessCounts::least_passes})
        access.*count *= share;
    }
  }
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const KernelCounts& counts = kernel.counts;
  const auto site =
      worst_line(counts, [](const LineCounts& line) { return splits_warps(line) ? line.divergent : 0; });
  if (!kernel.c.on_gpu() || !site || counts.threads < 1) return {};
  const double full = counts.threads / counts.warps();
  double instructions = 0;
  double lanes = 0;
  for (const LineCounts& line : counts.lines) {
    if (share_needed(line, full) > 0.9) continue;
    instructions += line.instructions;
    lanes += line.thread_instructions;
  }
  if (instructions == 0) return {};
  const evidence::Divergence seen = {site->at, site->line->divergent / std::max(1.0, site->line->branches),
                                     lanes / instructions};
  return KernelProposal{site->finding(seen, Fix::branch_alike),
                        [full](KernelCounts& mended) { regroup(mended, full); }};
}

}  // namespace

Rules rules() { return Rules(from_counts); }

}  // namespace headroom::causes::divergence

// A warp's threads use different words in the same bank of shared memory, and take turns.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::bank_conflicts {
namespace {

double extra_passes(const AccessCounts& access) {
  const bool conflicts = access.space == Space::shared && access.kind != AccessKind::atomic &&
                         access.passes >= access.least_passes * 1.5;
  return conflicts ? access.passes - access.least_passes : 0;
}

void spread(KernelCounts& counts) {
  for (LineCounts& line : counts.lines) {
    for (AccessCounts& access : line.accesses) access.passes -= extra_passes(access);
  }
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const auto site = worst_access(kernel.counts, extra_passes);
  if (!kernel.c.on_gpu() || !site) return {};
  const AccessCounts& access = *site->access;
  const double requests = std::max(1.0, access.requests);
  const evidence::BankConflicts seen = {site->at, access.kind == AccessKind::store, access.passes / requests,
                                        access.least_passes / requests};
  return KernelProposal{site->finding(seen, Fix::spread_over_banks), spread};
}

}  // namespace

Rules rules() { return Rules(from_counts); }

}  // namespace headroom::causes::bank_conflicts

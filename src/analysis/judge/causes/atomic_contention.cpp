// Many threads' atomics fall on the same address, and take turns.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::atomic_contention {
namespace {

/// After the fix each address gets one atomic from each of a few blocks for every unit.
constexpr double blocks_a_unit = 16;

double turns(const AccessCounts& access, double blocks) {
  if (access.is(Space::global, AccessKind::atomic))
    return access.on_one_address > blocks * 2 ? access.on_one_address * blocks : 0;
  const bool meet = access.is(Space::shared, AccessKind::atomic) && access.passes > access.least_passes * 4;
  return meet ? access.passes - access.least_passes : 0;
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const double blocks = kernel.cost.units() * blocks_a_unit;
  const auto site = worst_access(kernel.counts, [&](const AccessCounts& access) {
    return kernel.c.on_gpu() || access.space == Space::global ? turns(access, blocks) : 0;
  });
  if (!site) return {};
  const AccessCounts& worst = *site->access;
  const bool shared = worst.space == Space::shared;
  const evidence::ContendedAtomics seen = {
      site->at, shared, shared ? worst.passes / std::max(1.0, worst.requests) : worst.on_one_address};
  const auto sum_first = [blocks](KernelCounts& counts) {
    for (LineCounts& line : counts.lines) {
      for (AccessCounts& access : line.accesses) {
        if (turns(access, blocks) == 0) continue;
        if (access.space == Space::shared) {
          access.passes = access.least_passes;
        } else {
          thin_out(line, access, blocks / access.on_one_address);
        }
      }
    }
  };
  return KernelProposal{site->finding(seen, Fix::sum_locally), sum_first};
}

}  // namespace

Rules rules() { return Rules(from_counts); }

}  // namespace headroom::causes::atomic_contention

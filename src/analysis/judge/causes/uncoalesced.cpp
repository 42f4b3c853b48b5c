// A warp's accesses are scattered, so most of each fetched sector is wasted.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::uncoalesced {
namespace {

Found from_number(const Judgement& c) {
  if (!c.is(Outcome::headroom) || !c.on_gpu() || !c.users_code()) return {};
  if (const auto& used = c.seen.utilisation; used && used->dram) {
    const double busiest = std::max({used->memory.value_or(0), used->l1.value_or(0), used->l2.value_or(0)});
    if (busiest < 0.5 || busiest < *used->dram * 2 || no_reuse::from_shares(c)) return {};
    return Finding{Odds::very_likely, evidence::Scattered{busiest, *used->dram}, Fix::coalesce, c.excess()};
  }
  // The worst pattern wastes 31 of 32 bytes.
  if (!c.expected || (c.expected->mostly_fixed() && c.slowdown() > 10) || c.slowdown() > 100) return {};
  if (c.expected->bound_by_arithmetic && c.slowdown() < (c.product ? 8 : 3)) return {};
  const bool doubtful = c.slowdown() < 1.7 || c.expected->bound_by_arithmetic || c.expected->mostly_fixed();
  return Finding{doubtful ? Odds::plausible : Odds::likely, evidence::Scattered{}, Fix::coalesce, c.excess()};
}

/// A start that is not aligned adds one sector in four, which costs next to nothing.
constexpr double scattered_from = 1.5;

double wasted_sectors(const AccessCounts& access) {
  const bool scattered = access.space == Space::global && access.kind != AccessKind::atomic &&
                         access.sectors >= access.least_sectors * scattered_from;
  return scattered ? access.sectors - access.least_sectors : 0;
}

void gather(KernelCounts& counts) {
  counts.read_in_sectors = counts.read;
  counts.written_in_sectors = counts.written;
  for (LineCounts& line : counts.lines) {
    for (AccessCounts& access : line.accesses) {
      if (wasted_sectors(access) == 0) continue;
      access.sectors = access.least_sectors;
      access.passes = access.least_passes;
      access.block_sectors = std::min(access.block_sectors, access.sectors);
    }
  }
}

std::optional<KernelProposal> from_loops(const CountedKernel& kernel) {
  const auto site = worst_access(kernel.counts, [&](const AccessCounts& access) {
    return interleaves_loops(access, kernel.counts) ? access.threads : 0;
  });
  // Data that are used again and again call for tiles instead.
  if (kernel.c.on_gpu() || !site || site->access->requested() > kernel.counts.needed() * 2) return {};
  const auto give_ranges = [](KernelCounts& counts) {
    for (LineCounts& line : counts.lines) {
      for (AccessCounts& access : line.accesses) {
        if (interleaves_loops(access, counts)) access.sectors = access.threads;
      }
    }
  };
  const evidence::StridedAccess seen = {site->at, site->access->kind == AccessKind::store, 0, 0, false};
  return KernelProposal{site->finding(seen, Fix::coalesce), give_ranges};
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const KernelCounts& counts = kernel.counts;
  // A CPU runs a work item's loop before its neighbour's, so there the warps tell only of accesses outside
  // loops.
  const auto site = worst_access(counts, [&](const AccessCounts& access) {
    return kernel.c.on_gpu() || access.threads <= counts.threads ? wasted_sectors(access) : 0;
  });
  if (!site) return {};
  const AccessCounts& access = *site->access;
  const bool stores = access.kind == AccessKind::store;
  const bool sparse = stores ? counts.written_in_sectors >= counts.written * scattered_from
                             : counts.read_in_sectors >= counts.read * scattered_from;
  const double requests = std::max(1.0, access.requests);
  const evidence::StridedAccess seen = {site->at, stores, access.sectors / requests,
                                        access.least_sectors / requests, sparse};
  return KernelProposal{site->finding(seen, Fix::coalesce), gather};
}

}  // namespace

Rules rules() { return Rules(from_number, from_loops, from_counts); }

}  // namespace headroom::causes::uncoalesced

// Each thread moves so few bytes at a time that too few are in flight to keep the memory busy.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::narrow_access {
namespace {

constexpr int widest = 16;

/// Only neighbouring elements can be joined into one access.
bool can_widen(const AccessCounts& access) {
  return access.space == Space::global && access.kind != AccessKind::atomic && access.width < widest &&
         access.sectors <= access.least_sectors * 1.5 &&
         access.least_sectors * sector_bytes >= access.requested().value() / 2;
}

void widen(KernelCounts& counts) {
  double narrow = 0;
  double wide = 0;
  for (LineCounts& line : counts.lines) {
    for (AccessCounts& access : line.accesses) {
      if (!can_widen(access)) continue;
      AccessCounts joined = access;
      thin_out(line, joined, static_cast<double>(access.width) / widest);
      narrow = std::max(narrow, access.threads);
      wide = std::max(wide, joined.threads);
      access.requests = joined.requests;
      access.threads = joined.threads;
      access.width = widest;
      access.passes = access.least_passes = access.requested().value() / cache_line_bytes;
    }
  }
  // A thread that does not loop takes over its neighbours' elements.
  if (narrow > 0 && narrow <= counts.threads * 2) counts.threads *= wide / narrow;
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const KernelCounts& counts = kernel.counts;
  const Bytes requested = counts.requested(AccessKind::load) + counts.requested(AccessKind::store);
  // Bytes that are loaded again and again do not come from memory.
  if (!kernel.c.on_gpu() || requested > counts.needed() * 4) return {};
  // Nearly every kernel has narrow accesses, so they are no explanation of time that the counts leave open.
  if (kernel.cost.time(counts) * 2.5 < kernel.cost.working()) return {};
  const auto site = worst_access(counts, [](const AccessCounts& access) {
    return can_widen(access) ? access.requests * (access.kind == AccessKind::load ? 1 : 0.5) : 0;
  });
  if (!site || site->access->requested() * 8 < counts.needed()) return {};
  const evidence::NarrowAccess seen = {site->at, site->access->kind == AccessKind::store,
                                       static_cast<double>(site->access->width)};
  return KernelProposal{site->finding(seen, Fix::widen_accesses), widen};
}

}  // namespace

Rules rules() { return Rules(from_counts); }

}  // namespace headroom::causes::narrow_access

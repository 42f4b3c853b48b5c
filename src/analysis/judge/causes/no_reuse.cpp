// A value is loaded anew for each use, where a tile would load it once for many.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::no_reuse {
namespace {

/// A thread's tile of 8 x 8 results does 128 operations for 16 loads.
constexpr double tiled_operations = 8;
/// Tensor cores need about this many times more for each load.
constexpr double tensor_speedup = 16;
constexpr double fewest_rereads = 4;

double loads_of(const KernelCounts& counts, Space space) {
  return counts.total(space, AccessKind::load, &AccessCounts::threads);
}

/// How often each value is loaded from there.
double times_loaded(const KernelCounts& counts, Space space) {
  if (space == Space::global)
    return counts.requested(AccessKind::load).value() / std::max(1.0, counts.read.value());
  return loads_of(counts, space) /
         std::max(1.0, counts.total(space, AccessKind::store, &AccessCounts::threads));
}

/// What scattered accesses waste is another cause's, and stays.
void tile(KernelCounts& counts, Space space, double share) {
  for (LineCounts& line : counts.lines) {
    for (AccessCounts& access : line.accesses) {
      if (!access.is(space, AccessKind::load)) continue;
      const AccessCounts before = access;
      thin_out(line, access, share);
      access.block_sectors = std::min(before.block_sectors, access.sectors);
      if (before.passes > before.least_passes * 2)
        access.passes = access.least_passes + before.passes - before.least_passes;
    }
  }
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const KernelCounts& counts = kernel.counts;
  const bool shared = kernel.c.on_gpu() && loads_of(counts, Space::shared) > loads_of(counts, Space::global);
  const Space space = shared ? Space::shared : Space::global;
  const double times = times_loaded(counts, space);
  const double loads = loads_of(counts, space);
  if (times < fewest_rereads || loads < counts.threads * fewest_rereads) return {};
  const double words = counts.total(space, AccessKind::load, [](const AccessCounts& access) {
    return access.threads * std::max(1.0, access.width / 4.0);
  });
  double counted = 0;
  double operations = 0;
  for (const auto& [precision, flops] : counts.flops()) {
    counted += flops.value() / loads;
    operations += flops.value() / words / (precision.tensor ? tensor_speedup : 1);
  }
  // A table that is looked up in shared memory cannot move into registers.
  if (operations * 2 > tiled_operations || (shared && operations < 0.5)) return {};
  const auto site = worst_access(counts, [&](const AccessCounts& access) {
    return access.is(space, AccessKind::load) ? access.threads : 0;
  });
  if (!site) return {};
  const double share = std::max(1 / times, std::max(operations, 1.0) / tiled_operations);
  return KernelProposal{site->finding(evidence::Rereads{site->at, shared, times, counted}, Fix::tile),
                        [space, share](KernelCounts& mended) { tile(mended, space, share); }};
}

}  // namespace

// Scattered accesses take many turns for each instruction, which leaves the SMs' own share far behind.
Found from_shares(const Judgement& c) {
  const auto& used = c.seen.utilisation;
  if (!c.is(Outcome::headroom) || !c.users_code() || !used || !used->memory || !used->compute) return {};
  if (*used->memory < 0.5 || *used->memory < used->dram.value_or(0) * 2 || *used->memory > *used->compute * 2)
    return {};
  return Finding{Odds::very_likely, evidence::Rereads{{}, false, 0, 0}, Fix::tile, c.excess()};
}

Rules rules() { return Rules(from_counts, from_shares); }

}  // namespace headroom::causes::no_reuse

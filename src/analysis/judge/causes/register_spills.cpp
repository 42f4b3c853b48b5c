// A thread's own values live in memory: it ran out of registers, or indexes an array at run time.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::register_spills {
namespace {

double local_bytes(const AccessCounts& access) {
  return access.space == Space::local ? access.requested().value() : 0;
}

void keep_in_registers(KernelCounts& counts) {
  counts.resources.spills = Bytes(0);
  for (LineCounts& line : counts.lines) {
    for (AccessCounts& access : line.accesses) {
      if (access.space == Space::local) thin_out(line, access, 0);
    }
  }
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  if (!kernel.c.on_gpu()) return {};
  const KernelCounts& counts = kernel.counts;
  const LaunchResources& taken = counts.resources;
  if (const auto site = worst_access(counts, local_bytes); site && taken.spills == Bytes(0)) {
    const Bytes traffic(counts.total(Space::local, AccessKind::load, local_bytes) +
                        counts.total(Space::local, AccessKind::store, local_bytes));
    // Only the compiler's count of registers says that the counts are of the code that it built.
    return KernelProposal{
        site->finding(evidence::Spills{site->at, taken.registers, {}, traffic}, Fix::keep_in_registers,
                      taken.registers > 0 ? Odds::shown : Odds::likely),
        keep_in_registers};
  }
  // Spills are added after the counted code, so their place and their number are estimates.
  const auto busiest = worst_line(counts, [](const LineCounts& line) { return line.instructions; });
  if (taken.spills == Bytes(0) || !busiest) return {};
  return KernelProposal{busiest->finding(evidence::Spills{{}, taken.registers, taken.spills, {}},
                                         Fix::keep_in_registers, Odds::very_likely),
                        keep_in_registers};
}

}  // namespace

Rules rules() { return Rules(from_counts); }

}  // namespace headroom::causes::register_spills

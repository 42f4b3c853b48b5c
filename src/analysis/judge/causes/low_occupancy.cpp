// A block takes so much of an SM that too few threads are left to hide the memory's latency.

#include "analysis/judge/rules.hpp"
#include "analysis/predict/occupancy.hpp"

namespace headroom::causes::low_occupancy {
namespace {

/// Tuned kernels often run at a quarter, with many loads in flight in each thread.
constexpr double low_share = 1.0 / 3;

Found from_number(const Judgement& c) {
  if (!c.is(Outcome::headroom) || !c.users_code() || !c.seen.resources) return {};
  return from_resources(*c.seen.resources, c.seen.grid, c.spec());
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const LaunchResources& taken = kernel.counts.resources;
  const auto held = occupancy_of(taken, kernel.c.spec());
  if (!held || (held->limit != OccupancyLimit::blocks && held->share() > low_share)) return {};
  const auto make_room = [held = *held](KernelCounts& counts) {
    LaunchResources& less = counts.resources;
    if (held.limit == OccupancyLimit::registers) {
      less.registers = static_cast<int>(held.enough);
    } else if (held.limit == OccupancyLimit::shared_memory) {
      less.shared = Bytes(held.enough);
    } else {
      less.block = 256;
    }
  };
  // It is a fault of the whole kernel, so its place is the kernel's first line.
  const auto first = worst_line(kernel.counts, [](const LineCounts& line) {
    return line.source.line > 0 ? 1.0 / line.source.line : 0;
  });
  Finding found = {Odds::shown, evidence::LowOccupancy{*held, taken}, Fix::raise_occupancy};
  if (first) found.place.source = first->line->source;
  return KernelProposal{found, make_room};
}

}  // namespace

Found from_resources(const LaunchResources& taken, std::optional<double> grid, const DeviceSpec& spec) {
  const auto held = occupancy_of(taken, spec);
  if (!held || held->share() > low_share) return {};
  // A grid that leaves room unused would gain nothing from more.
  if (grid && *grid * taken.block <= static_cast<double>(held->threads) * spec.compute_units.value_or(0))
    return {};
  Finding found = {held->share() < 0.2 ? Odds::likely : Odds::plausible, evidence::LowOccupancy{*held, taken},
                   Fix::raise_occupancy};
  found.cause = Cause::low_occupancy;
  return found;
}

Rules rules() { return Rules(from_number, from_counts); }

}  // namespace headroom::causes::low_occupancy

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

Rules rules() { return Rules(from_number); }

}  // namespace headroom::causes::low_occupancy

// Heat, a power limit or a quota holds the device back.

#include <algorithm>

#include "analysis/judge/rules.hpp"

namespace headroom::causes::throttled {
namespace {

Found from_number(const Judgement& c) {
  if (!c.is(Outcome::headroom) || c.transfer() || c.seen.op == Op::launch || c.ceiling_is_own()) return {};
  // A healthy card at the top of its boost is held there for its reliability.
  const auto& reasons = c.device.state.throttle_reasons;
  if (std::any_of(reasons.begin(), reasons.end(), [](const auto& reason) { return reason != "reliability"; }))
    return Finding{Odds::likely, evidence::HeldBack{true}, Fix::cool};
  // No power limit takes more than about two thirds of the clock.
  if (c.on_gpu() && c.seen.op == Op::matmul && c.expected && c.expected->bound_by_arithmetic &&
      !c.device.state.sampled_under_load && *c.time < c.expected->typical() * 3 &&
      *c.time > microseconds(100)) {
    const bool slight = *c.time < c.expected->typical() * 2;
    return Finding{slight ? Odds::likely : Odds::plausible,
                   evidence::PowerLimit{c.expected->typical() / *c.time}, Fix::cool};
  }
  if (!c.on_gpu() || c.users_code() || c.device.state.sampled_under_load || c.slowdown() > 20) return {};
  return Finding{Odds::remote, evidence::HeldBack{false}, Fix::cool};
}

Found from_quota(const DeviceProfile& device) {
  const DeviceState& state = device.state;
  const auto cpus = state.allowed_cpus ? state.allowed_cpus : state.online_cpus;
  if (device.spec.kind != DeviceKind::cpu || !state.cpu_quota || !cpus || *state.cpu_quota > *cpus * 0.95)
    return {};
  return Finding{Odds::shown, evidence::CpuQuota{*cpus}, Fix::raise_limit};
}

Found from_model(const JudgedModel& m) {
  const Judgement& c = m.c;
  if (!m.unexplained() || c.traits.embedded || c.device.state.clocks_at_max.value_or(false)) return {};
  const bool portable = c.traits.laptop || c.traits.maker == Maker::apple;
  return Finding{portable ? Odds::likely : Odds::remote, evidence::HotDevice{}, Fix::raise_limit};
}

}  // namespace

Found from_clock_reasons(const DeviceProfile& device) {
  const DeviceState& state = device.state;
  const auto has = [&](std::string_view reason) {
    return std::count(state.throttle_reasons.begin(), state.throttle_reasons.end(), reason) > 0;
  };
  const auto rated = rated_core_clock(device);
  const bool slowed = state.sampled_under_load && well_below(state.core_clock.current, rated);
  const bool hardware = has("hardware-slowdown") || has("hardware-thermal") || has("power-brake");
  const bool hot = has("hardware-thermal") || has("software-thermal");
  const bool lowered = state.power_limit_watts && state.default_power_limit_watts &&
                       *state.power_limit_watts <= *state.default_power_limit_watts * 0.95;
  const bool clock_unknown = !state.core_clock.current || !state.core_clock.max;
  // Idle GPUs raise the software flags too, and a busy one at its rated clock loses nothing to them.
  const bool by_policy = slowed && (has("board-limit") || has("reliability"));
  if (hardware || by_policy || ((hot || has("power-cap")) && (slowed || clock_unknown))) {
    return Finding{hardware || slowed ? Odds::shown : Odds::likely,
                   evidence::Throttling{hot, hardware, slowed ? rated : std::nullopt, lowered},
                   hot || hardware ? Fix::cool : Fix::raise_limit};
  }
  if (!lowered) return {};
  return Finding{Odds::likely, evidence::LoweredPowerLimit{}, Fix::raise_limit};
}

Rules rules() { return Rules(from_number, from_clock_reasons, from_quota, from_model); }

}  // namespace headroom::causes::throttled

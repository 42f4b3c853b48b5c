// What would turn an unknown or hedged verdict into a firm one.

#include "analysis/catalogue/language_models.hpp"
#include "analysis/judge/rules.hpp"

namespace headroom::causes::missing_input {
namespace {

using evidence::Lack;

Lack lack_of_unknown(const Judgement& c) {
  if (c.excess_of == Excess::capacity) return Lack::one_pass;
  if (c.needs_faster_mode()) return Lack::power_mode;
  if (c.transfer() && c.peak && c.seen.rate && *c.seen.rate > c.peak->rate) return Lack::faster_link;
  if (c.tensor_peak_needed()) return Lack::tensor_type;
  if (c.outruns_busy_ceiling()) return Lack::idle_ceiling;
  if (c.outruns_tuned_kernel() || (c.cost && c.excess_of != Excess::none)) return Lack::true_bytes;
  if (c.seen.op == Op::launch && c.time) return Lack::launch_cost;
  if (!c.seen.time && !c.seen.rate && !c.seen.flop_rate && c.peak) return Lack::time;
  if (c.seen.utilisation && !c.seen.bytes) return Lack::main_memory_share;
  if (c.seen.op != Op::launch && !c.seen.bytes && !c.seen.rate) {
    if (c.expected && c.time) return Lack::bytes_beside_arithmetic;
    return c.seen.flops && !c.compute ? Lack::bytes_and_arithmetic_peak : Lack::bytes;
  }
  if (!c.expected) {
    if (on_host_dram(c.spec())) return Lack::shared_memory_peak;
    return c.transfer() ? Lack::link : Lack::memory_peak;
  }
  return c.time ? Lack::arithmetic_peak : Lack::time;
}

std::optional<Lack> lack_of_product(const Judgement& c) {
  if (c.seen.op != Op::matmul || c.tensor_peak_needed() || c.needs_faster_mode()) return std::nullopt;
  if (c.is(Outcome::unknown) && c.excess_of == Excess::capacity) return Lack::one_pass;
  if (c.is(Outcome::unknown) && c.product && !c.compute) return Lack::arithmetic_peak;
  const bool shapeless = !c.seen.shape && (c.product ? c.is(Outcome::headroom) : !c.seen.flops);
  return shapeless && !c.is(Outcome::above_peak) ? std::optional(Lack::bytes) : std::nullopt;
}

Found from_number(const Judgement& c) {
  if (const auto lack = lack_of_product(c))
    return Finding{Odds::shown, evidence::LackOfProduct{*lack, precision_of(c.seen).type}, Fix::give_input};
  const bool hedged = c.is(Outcome::headroom) && c.arithmetic_unknown() && !c.seen.timed_by_headroom;
  if (!hedged && !c.is(Outcome::unknown)) return {};
  const auto tensor = c.tensor_peak_needed();
  const evidence::MissingInput missing = {
      hedged ? Lack::arithmetic : lack_of_unknown(c), tensor ? tensor->precision : precision_of(c.seen),
      c.seen.rate.value_or(ByteRate(0)), c.peak ? c.peak->rate : ByteRate(0)};
  return Finding{Odds::shown, missing, Fix::give_input};
}

Found from_link(const BetweenGpus& link) {
  using evidence::LinkLack;
  const Judgement& c = link.judged;
  if (!c.is(Outcome::unknown) || c.seen.shared_device) return {};
  evidence::LackOfLink seen = {c.seen.time || c.seen.rate ? LinkLack::size : LinkLack::figure};
  if (c.excess_of == Excess::capacity) {
    seen.lack = LinkLack::one_pass;
  } else if (!c.path) {
    seen.lack = LinkLack::link;
  } else if (c.excess_of == Excess::rate) {
    seen = {LinkLack::faster_link, c.path->nodes};
  } else if (c.path->lacks_network()) {
    seen = {LinkLack::network, c.path->nodes};
    if (c.seen.rate && c.seen.size.value_or(gibibytes(1)) >= mebibytes(256))
      seen.per_node = *c.seen.rate / network_factor(collective_of(c.seen), *c.path);
  }
  return Finding{Odds::shown, seen, Fix::give_input};
}

Found from_wider_weights(const JudgedModel& m) {
  if (!m.c.is(Outcome::headroom) || m.c.seen.step->weights || m.is(Op::train)) return {};
  model::ModelStep wider = m.step;
  for (const char* name : {"Q8_0", "F16"}) {
    wider.weights = weights_for(m.step, parse_weights(name));
    if (m.healthy_as(wider)) return Finding{Odds::very_likely, evidence::WiderWeights{name}, Fix::give_input};
  }
  return {};
}

Found from_longer_context(const JudgedModel& m) {
  if (!m.unexplained() || m.step.context) return {};
  model::ModelStep longer = m.step;
  for (int tokens = 2048; tokens <= 32768; tokens *= 2) {
    longer.context = tokens;
    if (m.healthy_as(longer))
      return Finding{Odds::plausible, evidence::LongContext{*longer.context}, Fix::give_input};
  }
  return {};
}

Found from_model(const JudgedModel& m) {
  if (Found wider = from_wider_weights(m)) return wider;
  if (m.c.expected) return from_longer_context(m);
  if (m.c.excess_of != Excess::none) return {};
  const bool arithmetic = !m.c.compute && (m.c.peak || m.is(Op::train));
  return Finding{Odds::shown, evidence::LackOfModel{m.step.model.experts_unknown, arithmetic},
                 Fix::give_input};
}

}  // namespace

Rules rules() { return Rules(from_number, from_link, from_model); }

}  // namespace headroom::causes::missing_input

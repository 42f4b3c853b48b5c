// The arithmetic is in a type that the device is far slower in than in the next narrower one.

#include "analysis/catalogue/tensor_rates.hpp"
#include "analysis/judge/arithmetic.hpp"
#include "analysis/judge/program/operator_fix.hpp"
#include "analysis/judge/rules.hpp"

namespace headroom::causes::wide_type {
namespace {

Found from_number(const Judgement& c) {
  if (!c.on_gpu() || !c.compute || !c.expected || !c.expected->bound_by_arithmetic) return {};
  if (c.excess_of != Excess::none || c.is(Outcome::latency_bound) || c.seen.timed_by_headroom) return {};
  const DataType type = precision_of(c.seen).type;
  const bool doubles = type == DataType::fp64;
  // Where there are tensor cores, FP32's way out is tensor-cores-idle.
  const bool has_tensor_cores = support_for(c.spec(), DataType::fp16) == TypeSupport::tensor_cores;
  if (!doubles && (type != DataType::fp32 || has_tensor_cores || !c.product)) return {};
  const DataType narrower = doubles ? DataType::fp32 : DataType::fp16;
  const auto own = compute_peak({type}, c.device);
  const auto other = compute_peak({narrower}, c.device);
  if (!own || !other) return {};
  // Whoever asks a card that was built for FP64 for doubles needs them.
  const double ratio = other->rate / own->rate;
  if (ratio < (doubles ? 4 : 1.9)) return {};
  const double gain = doubles ? gain_in_type(c, narrower).value_or(0) : ratio;
  if (gain < 1.9) return {};
  Finding found = {doubles ? Odds::shown : Odds::plausible, evidence::WideType{type, narrower, ratio, gain},
                   Fix::narrow_type};
  if (c.seen.time && doubles && c.is(Outcome::at_limit)) found.saving = *c.seen.time * (1 - 1 / gain);
  return found;
}

std::optional<Proposal> from_timeline(const Program& program) {
  Nanos all = 0;
  Nanos doubles = 0;
  Nanos wide_products = 0;
  Nanos narrow_products = 0;
  for (const program::OperatorKind& kind : program.operators.kinds) {
    const Element element = element_of(program, kind);
    all += kind.total;
    if (element == Element::fp64) doubles += kind.total;
    if (multiplies(kind) && element != Element::unknown)
      (element == Element::fp32 ? wide_products : narrow_products) += kind.total;
  }
  // Under autocast the products are narrow already, and what is left in fp32 is left on purpose.
  const bool from_doubles = doubles * 4 > all;
  // Only a framework can narrow a whole model with one line.
  if (!from_doubles && program.trace.is_own() && program.trace.facts.framework != Framework::pytorch)
    return {};
  const DeviceSpec& spec = program.machine.devices.front().spec;
  const DataType to = from_doubles ? DataType::fp32 : half_type(spec);
  if (!from_doubles &&
      (wide_products <= 2 * narrow_products || support_for(spec, to) != TypeSupport::tensor_cores))
    return {};
  program::OperatorFix fix(program, program::OperatorFix::Manner::retypes);
  fix.scale_kinds(shares_in_type(program, from_doubles ? Element::fp64 : Element::fp32, to));
  if (!fix.changes_anything()) return {};
  return Proposal{{Odds::likely, evidence::WideOperators{fix.times(), to}, Fix::narrow_type, {}, fix.place()},
                  fix.edit(),
                  0,
                  !from_doubles,
                  Cause::tensor_cores_idle};
}

std::optional<KernelProposal> from_counts(const CountedKernel& kernel) {
  const auto single = kernel.cost.rate_of({DataType::fp32});
  const auto doubles = kernel.cost.rate_of({DataType::fp64});
  if (!single || !doubles || !has_stray_doubles(kernel.counts) ||
      precision_of(kernel.c.given).type == DataType::fp64)
    return {};
  const auto site = worst_line(kernel.counts, [](const LineCounts& line) {
    const auto flops = line.flops.find({DataType::fp64});
    return line.special_fp64 + (flops == line.flops.end() ? 0 : flops->second.value());
  });
  if (!site) return {};
  return KernelProposal{site->finding(evidence::StrayDoubles{site->at, *single / *doubles}, Fix::narrow_type),
                        narrow_doubles};
}

}  // namespace

Rules rules() { return Rules(from_number, from_timeline, from_counts); }

}  // namespace headroom::causes::wide_type

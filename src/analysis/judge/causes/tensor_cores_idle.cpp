// A matrix product runs on the ordinary cores of a device that has tensor cores.

#include "analysis/catalogue/tensor_rates.hpp"
#include "analysis/judge/arithmetic.hpp"
#include "analysis/judge/program/operator_fix.hpp"
#include "analysis/judge/rules.hpp"
#include "analysis/predict/operators/operators.hpp"

namespace headroom::causes::tensor_cores_idle {
namespace {

/// Less than this is not worth a change of precision.
constexpr double least_gain = 1.4;

bool on_tensor_cores(const Judgement& c, DataType type) {
  return support_for(c.spec(), type) == TypeSupport::tensor_cores;
}

/// FP32 is what the ordinary cores are for, unless the user allows less.
Found from_fp32(const Judgement& c) {
  if (!c.compute || c.compute->precision != Precision{DataType::fp32} || precision_of(c.seen) != Precision())
    return {};
  if (c.is(Outcome::above_peak) || c.is(Outcome::latency_bound) || c.excess_of != Excess::none) return {};
  if (!c.expected || !c.expected->bound_by_arithmetic) return {};
  // Most arithmetic is no matrix product, so a kernel at its limit is left in peace.
  if (c.seen.op != Op::matmul && !c.is(Outcome::headroom)) return {};
  const auto gain_of = [&](DataType type) {
    return on_tensor_cores(c, type) ? gain_in_type(c, type).value_or(0) : 0;
  };
  const DataType half = half_type(c.spec());
  const evidence::IdleTensorCores seen = {c.seen.op == Op::matmul, gain_of(DataType::tf32), half,
                                          gain_of(half)};
  const double gain = seen.in_tf32 >= least_gain ? seen.in_tf32 : seen.in_half;
  if (gain < least_gain) return {};
  if (!seen.is_product) return Finding{Odds::plausible, seen, Fix::use_tensor_cores};
  // A slow product of an unstated type may be on the tensor cores already, and one that is too slow for FP32
  // has another fault first.
  const bool sure = c.seen.dtype && !c.is(Outcome::headroom);
  Finding found = {sure ? Odds::shown : Odds::likely, seen, Fix::use_tensor_cores};
  if (c.seen.time && c.is(Outcome::at_limit)) found.saving = *c.seen.time * (1 - 1 / gain);
  return found;
}

/// The type is the tensor cores', but the rate is no more than the ordinary cores'.
Found from_rate(const Judgement& c) {
  if (!c.is(Outcome::headroom) || !c.compute || !c.compute->precision.tensor || !c.seen.flop_rate) return {};
  if (!c.expected || !c.expected->bound_by_arithmetic || c.slowdown() > 100) return {};
  const DataType type = c.compute->precision.type;
  const auto fp32 = dense_peak(c.spec(), {DataType::fp32});
  const auto own = dense_peak(c.spec(), {type});
  if (!fp32 || type == DataType::fp32) return {};
  const FlopRate ordinary =
      type == DataType::fp64 && own ? own->rate : std::max(fp32->rate, own.value_or(*fp32).rate);
  if (*c.seen.flop_rate > ordinary * 1.05 || ordinary * least_gain > c.compute->rate) return {};
  const bool like_fp32 = *c.seen.flop_rate > fp32->rate * 0.45 && *c.seen.flop_rate < fp32->rate * 1.05;
  Odds odds = c.users_code() || like_fp32 ? Odds::likely : Odds::plausible;
  if (like_fp32 && type == DataType::tf32) odds = Odds::very_likely;
  return Finding{odds, evidence::OrdinaryRate{type, *c.seen.flop_rate, ordinary, c.compute->rate},
                 Fix::use_tensor_cores, c.excess()};
}

std::optional<Proposal> from_timeline(const Program& program) {
  const std::vector<program::OperatorKind>& kinds = program.operators.kinds;
  const DeviceSpec& spec = program.machine.devices.front().spec;
  const DataType half = half_type(spec);
  if (kinds.empty() || support_for(spec, half) != TypeSupport::tensor_cores ||
      support_for(spec, DataType::fp32) == TypeSupport::tensor_cores)
    return {};
  const DataType to = support_for(spec, DataType::tf32) == TypeSupport::tensor_cores ? DataType::tf32 : half;
  std::vector<double> shares = shares_in_type(program, Element::fp32, to);

  // Where one of a family is on the tensor cores, they are allowed, and the library chose against them
  // elsewhere.
  std::map<Family, std::pair<Nanos, Nanos>> idle_and_used;
  for (const program::OperatorKind& kind : kinds) {
    if (kind.family != Family::product && kind.family != Family::convolution) continue;
    const auto uses = [&](std::uint32_t part) {
      return kernel_traits(program.trace.work_types[part].name).tensor_cores == true;
    };
    const bool used = kind.work ? kind.work->arithmetic != DataType::fp32
                                : std::any_of(kind.parts.begin(), kind.parts.end(), uses);
    auto& times = idle_and_used[*kind.family];
    if (element_of(program, kind) == Element::fp32 || to != DataType::tf32)
      (used ? times.second : times.first) += kind.total;
  }
  const auto idles = [&](Family family) {
    return idle_and_used[family].first > 20 * idle_and_used[family].second;
  };
  if (!idles(Family::product) && !idles(Family::convolution)) return {};
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    if (to == DataType::tf32 && kinds[index].family && !idles(*kinds[index].family)) shares[index] = 1;
  }
  program::OperatorFix fix(program, program::OperatorFix::Manner::retypes);
  fix.scale_kinds(shares);
  if (!fix.changes_anything()) return {};
  const evidence::OrdinaryCores seen = {fix.times(), to, idles(Family::convolution)};
  Finding found = {Odds::shown, seen, Fix::use_tensor_cores, {}, fix.place()};
  found.timed = fix.rests_on_timings([to](model::Operator work) { return with_type(std::move(work), to); });
  return Proposal{found, fix.edit()};
}

Found from_model(const JudgedModel& m) {
  const Judgement& c = m.c;
  const auto fp32 = dense_peak(c.spec(), {DataType::fp32});
  if (!c.expected || !c.expected->bound_by_arithmetic || !c.time || !fp32 ||
      !on_tensor_cores(c, DataType::fp16))
    return {};
  if (m.step.weights->arithmetic == DataType::fp32 && !c.compute->precision.tensor &&
      c.excess_of == Excess::none)
    return Finding{Odds::shown, evidence::ModelOnOrdinaryCores{true}, Fix::use_tensor_cores};
  const FlopRate ordinary = fp32->rate * m.step.gpus.value_or(1);
  const double share = *c.seen.flop_rate / ordinary;
  if (!m.unexplained() || share > 1.05 || share < 0.1) return {};
  return Finding{share > 0.3 ? Odds::very_likely : Odds::plausible,
                 evidence::ModelOnOrdinaryCores{false, *c.seen.flop_rate, ordinary, c.compute->rate},
                 Fix::use_tensor_cores, c.excess()};
}

}  // namespace

Rules rules() { return Rules(from_fp32, from_rate, from_timeline, from_model); }

}  // namespace headroom::causes::tensor_cores_idle

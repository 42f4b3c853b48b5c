// Finds an operator's family by its name, and its time by its family.

#include <algorithm>
#include <map>

#include "analysis/model/text.hpp"
#include "analysis/predict/operators/families.hpp"
#include "analysis/predict/product.hpp"

namespace headroom {
namespace {

using families::Rule;

std::map<std::string, Rule, std::less<>> rules_by_name() {
  using namespace families;
  std::map<std::string, Rule, std::less<>> by_name;
  for (const auto rules : {product_rules, convolution_rules, attention_rules, elementwise_rules,
                           reduction_rules, indexing_rules}) {
    for (const Rule& rule : rules()) {
      for (const std::string& name : split(rule.names, ' ')) by_name.emplace(name, rule);
    }
  }
  return by_name;
}

std::string_view bare_name(std::string_view name) {
  constexpr std::string_view aten = "aten::";
  if (starts_with(name, aten)) name.remove_prefix(aten.size());
  if (ends_with(name, "_") && !ends_with(name, "__")) name.remove_suffix(1);
  return name;
}

const Rule* rule_for(std::string_view name) {
  static const auto by_name = rules_by_name();
  static const Rule for_each = {
      "", Family::optimiser, [](const families::Arguments& in) { return families::count_foreach(in.call); }};
  static const Rule fused = {"", Family::fused, families::count_fused};
  const auto starts = [name](std::string_view prefix) { return starts_with(name, prefix); };
  static const Rule blas = {"", Family::product, families::count_library_product};
  static const Rule convolution = {"", Family::convolution, families::count_library_convolution};
  static const Rule transform = {"", Family::transform, families::count_library_transform};
  if (starts("cublas")) return &blas;
  if (starts("cudnnConvolution")) return &convolution;
  if (starts("cufftExec")) return &transform;
  if (starts("triton_poi_") || starts("triton_red_") || starts("triton_per_")) return &fused;
  if (starts("aten::_foreach_") || starts("aten::_amp_foreach_") || starts("aten::_fused_ada") ||
      starts("aten::_fused_sgd"))
    return &for_each;
  // A bare "add" or "sum" is a label of the user's.
  const auto found = contains(name, "::") ? by_name.find(bare_name(name)) : by_name.end();
  return found == by_name.end() ? nullptr : &found->second;
}

families::Counted count_by_kernels(const OperatorCall& call) {
  if (auto work = families::count_foreach(call)) return work;
  return call.kernels.size() == 1 ? families::count_from_grid(*call.kernels.front(), call.thread_elements)
                                  : std::nullopt;
}

/// Its bytes alone: from the cache at best, and at worst with every pass through main memory.
std::optional<Expectation> operator_traffic(const model::Operator& work, const Conditions& how,
                                            const DeviceProfile& device) {
  const Op op = work.read == Bytes(0) ? Op::fill : Op::kernel;
  const Bytes most = std::max(work.most_bytes, work.bytes());
  auto expected = predict(model::Stream{op, most}, {how.timing, true}, device);
  if (!expected) return std::nullopt;
  // What the operator before it left in the cache comes at up to this many times main memory's rate.
  constexpr double cache_speedup = 2.5;
  const TimeRange cold = expected->work;
  expected->from_cache = !how.cold_cache && fits_cache(work.bytes(), device.spec);
  const Seconds once = cold.low * (work.bytes() / most);
  expected->work = {expected->from_cache ? once / cache_speedup : once, cold.high / work.memory_share};
  expected->fixed.high = expected->fixed.high * work.kernels;
  expected->likeliest = expected->fixed.middle() + TimeRange{once, expected->work.high}.middle();
  expected->basis = Basis::estimated;
  expected->grounds = Grounds::operator_model;
  return expected;
}

}  // namespace

std::optional<Family> family_of(std::string_view operator_name) {
  const Rule* rule = rule_for(operator_name);
  return rule != nullptr ? std::optional(rule->family) : std::nullopt;
}

NeighbourNeeded neighbour_needed(const OperatorType& type) {
  const auto family = family_of(type.name);
  if ((family != Family::convolution && family != Family::pooling) ||
      starts_with(type.name, "cudnnConvolution"))
    return NeighbourNeeded::none;
  if (ends_with(type.name, "_backward_input") || ends_with(type.name, "_backward_weight"))
    return NeighbourNeeded::parent;
  const bool has_values = std::any_of(type.inputs.begin(), type.inputs.end(),
                                      [](const OperatorInput& input) { return !input.values.empty(); });
  return has_values || contains(type.name, "backward") ? NeighbourNeeded::none : NeighbourNeeded::consumer;
}

std::optional<model::Operator> count_operator(const OperatorCall& call) {
  const Rule* rule = call.type != nullptr ? rule_for(call.type->name) : nullptr;
  families::Counted work = rule != nullptr ? rule->count({call}) : std::nullopt;
  if (!work) work = count_by_kernels(call);
  // Shapes beyond any memory come from a damaged file.
  if (!work || !(work->bytes() > Bytes(0) && work->most_bytes < Bytes(1e15) && work->flops < Flops(1e24)))
    return std::nullopt;
  if (rule != nullptr) work->family = rule->family;
  if (call.type != nullptr && contains(call.type->name, "backward")) work->backward = true;
  const auto needed = std::count_if(call.kernels.begin(), call.kernels.end(), [](const WorkType* kernel) {
    return !kernel_traits(kernel->name).converts_layout;
  });
  work->kernels = std::max(work->kernels, static_cast<double>(needed));
  return work;
}

model::Operator with_type(model::Operator work, DataType type) {
  const Element element = from_name<Element>(name_of(type)).value_or(Element::fp32);
  const bool floating = work.element >= Element::fp8 && work.element <= Element::fp64;
  if (!floating) return work;
  const double scale = static_cast<double>(element_bytes(element)) / element_bytes(work.element);
  work.element = element;
  work.read = work.read * scale;
  work.written = work.written * scale;
  work.most_bytes = work.most_bytes * scale;
  work.fewest_bytes.reset();
  if (work.flops > Flops(0) && (work.attention || !work.products.empty())) work.arithmetic = type;
  work.effort = 1;
  for (model::Product& product : work.products) {
    product.type = type;
    product.accumulate = product.output = std::nullopt;
  }
  return work;
}

std::optional<Expectation> predict(const model::Operator& work, const Conditions& how,
                                   const DeviceProfile& device) {
  if (work.family == Family::product && !work.products.empty())
    return families::predict_product(work, how, device);
  auto traffic = operator_traffic(work, how, device);
  if (!traffic) return std::nullopt;
  if (work.attention) return families::predict_attention(work, *traffic, device);
  if (work.family == Family::convolution) return families::predict_convolution(work, *traffic, how, device);
  return traffic;
}

std::optional<TimeRange> families::time_per_flop(DataType type, const DeviceProfile& device) {
  const auto peak = product_peak({large_product, type}, device);
  if (!peak) return std::nullopt;
  const LargeProductRate rate = large_product_rate(*peak, device);
  return TimeRange{Flops(1) / rate.best, Flops(1) / rate.sustained};
}

Expectation families::beside(Expectation traffic, TimeRange arithmetic) {
  constexpr double usual_share = 0.75;  // Of the slow end's time.
  traffic.bound_by_arithmetic = arithmetic.high > traffic.work.high;
  // Filling and draining a pipeline of tiles costs about as much as starting the kernel.
  traffic.fixed = traffic.fixed * 2;
  traffic.likeliest = std::max(traffic.typical(), traffic.fixed.middle() + arithmetic.high * usual_share);
  traffic.work = {std::max(traffic.work.low, arithmetic.low), traffic.work.high + arithmetic.high};
  return traffic;
}

}  // namespace headroom

#include "analysis/judge/program/replacements.hpp"

#include "analysis/predict/product.hpp"

namespace headroom::program {
namespace {

constexpr std::size_t most_replacements = 24;
/// Of the device's time.
constexpr double least_weight = 0.003;

std::optional<TimedReplacement> as_replacement(const model::Operator& work) {
  if (work.family == Family::product && !work.products.empty()) {
    model::Product product = work.products.front();
    product.accumulate = product.output = std::nullopt;
    return TimedReplacement{product};
  }
  if (work.family != Family::elementwise && work.family != Family::copy) return std::nullopt;
  return TimedReplacement{std::nullopt, work.bytes()};
}

bool same_work(const TimedReplacement& a, const TimedReplacement& b) {
  if (!a.product || !b.product) return !a.product && !b.product && a.bytes == b.bytes;
  const auto rest = [](const model::Product& one) {
    return std::tuple(one.type, one.a_transposed, one.b_transposed);
  };
  return *a.product == *b.product && rest(*a.product) == rest(*b.product);
}

/// What one finding's fix makes of an operator.
std::optional<TimedReplacement> replacement_for(const model::Operator& work, const model::Finding& found) {
  const auto* seen = std::get_if<evidence::OfOperators>(&found.evidence);
  std::optional<TimedReplacement> replacement = as_replacement(work);
  if (seen == nullptr || !replacement) return std::nullopt;
  if (!replacement->product)
    return std::holds_alternative<evidence::Chains>(*seen) ? replacement : std::nullopt;
  model::Product& product = *replacement->product;
  if (const auto* idle = std::get_if<evidence::OrdinaryCores>(seen);
      idle != nullptr && product.type == DataType::fp32) {
    product.type = idle->to;
  } else if (std::holds_alternative<evidence::UnalignedProducts>(*seen) && aligned(product) != product) {
    product = product.in_shape(aligned(product));
  } else {
    return std::nullopt;
  }
  return replacement;
}

}  // namespace

std::vector<TimedReplacement> replacements_to_time(const ProgramJudgement& judged) {
  std::vector<TimedReplacement> wanted;
  for (const Group& group : judged.groups) {
    if (group.kind == no_index || to_seconds(group.weight) < judged.device_time * least_weight) continue;
    const std::optional<model::Operator>& work = judged.operators.kinds[group.kind].work;
    for (const model::Finding& found : judged.findings) {
      const auto replacement = work ? replacement_for(*work, found) : std::nullopt;
      const auto same = [&](const TimedReplacement& other) { return same_work(other, *replacement); };
      if (replacement && wanted.size() < most_replacements &&
          std::none_of(wanted.begin(), wanted.end(), same))
        wanted.push_back(*replacement);
    }
  }
  return wanted;
}

std::optional<Nanos> timed_replacement(const Timeline& trace, const model::Operator& work) {
  const std::optional<TimedReplacement> wanted = as_replacement(work);
  for (const TimedReplacement& timed : trace.facts.replacements) {
    if (wanted && same_work(timed, *wanted)) return to_nanos(timed.time);
  }
  return std::nullopt;
}

}  // namespace headroom::program

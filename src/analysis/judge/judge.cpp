#include "analysis/judge/judge.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/judge/rules.hpp"

namespace headroom {
namespace causes {

const std::vector<Rules>& all_rules() {
#define HEADROOM_RULES_OF(name) name::rules(),
  static const std::vector<Rules> rules = {HEADROOM_CAUSES(HEADROOM_RULES_OF)};
  return rules;
}

std::vector<Finding> ranked(std::vector<Finding> findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return a.odds != b.odds ? a.odds > b.odds : a.shown() && a.saving > b.saving;
  });
  const bool settled = !findings.empty() && findings.front().odds >= Odds::very_likely;
  const std::size_t room_for_long_shots = settled ? 0 : 3;
  while (findings.size() > room_for_long_shots && findings.back().odds == Odds::remote) findings.pop_back();
  return findings;
}

bool alike(const Observation& a, const Observation& b, Varied varied) {
  // Operations that move different numbers of arrays can agree in only one of the two.
  const bool same_size =
      (a.size == b.size && a.bytes == b.bytes) ||
      (varied == Varied::op && ((a.size && a.size == b.size) || (a.bytes && a.bytes == b.bytes)));
  const bool same_work = same_size && a.flops == b.flops && a.shape == b.shape;
  return (varied == Varied::op || a.op == b.op) && (varied == Varied::size || same_work) &&
         a.block == b.block && a.gpus == b.gpus && a.dtype == b.dtype && a.accumulate == b.accumulate &&
         (varied == Varied::threads || a.threads == b.threads) &&
         (varied == Varied::grid || varied == Varied::size || a.grid == b.grid) &&
         (varied == Varied::host_memory || a.host_memory == b.host_memory) && a.tool == b.tool &&
         a.timing == b.timing && (a.op != Op::kernel || a.label == b.label);
}

std::optional<Hertz> rated_core_clock(const DeviceProfile& gpu) {
  const auto& highest = gpu.state.core_clock.max;
  return highest && gpu.spec.max_clock ? std::min(highest, gpu.spec.max_clock) : highest;
}

}  // namespace causes

namespace {

/// Whether a finding on the series clears a suspect of one of its members.
bool clears(const model::Finding& on_series, const model::Finding& suspect, const Judgement& member) {
  const Cause cause = suspect.cause;
  switch (on_series.cause) {
    case Cause::bandwidth_saturated: {
      // Below the plateau, more threads did help.
      const auto& plateau =
          std::get<evidence::ThreadsLevelOff>(std::get<evidence::OfSeries>(on_series.evidence));
      if (cause == Cause::too_few_threads) return member.seen.threads >= plateau.enough;
      return cause == Cause::debug_build || cause == Cause::cold_start ||
             (cause == Cause::byte_count && plateau.plateau == evidence::Plateau::full);
    }
    case Cause::asymmetric_transfer:
      return cause == Cause::narrow_link || cause == Cause::low_clocks;
    case Cause::cold_start:
      // The same work was fast later on, so whatever slows it then is told with those members.
      return on_series.shown() && member.leads_series && !suspect.shown();
    default:
      return false;
  }
}

/// The rules take the first pair that fits, and which that is must not depend on the order of a file's
/// entries. The largest size goes first, as it says most.
Series in_fixed_order(const Series& members, bool between_gpus) {
  std::vector<const Judgement*> order;
  order.reserve(members.size());
  for (const Judgement& member : members) {
    if (!member.forecast && is_collective(member.seen.op) == between_gpus) order.push_back(&member);
  }
  const auto key = [](const Judgement* member) {
    const Observation& seen = member->seen;
    return std::tuple(-seen.bytes.value_or(Bytes(0)).value(), seen.op, seen.threads, seen.grid,
                      seen.host_memory, seen.rate, seen.time);
  };
  std::stable_sort(order.begin(), order.end(), [&](const auto* a, const auto* b) { return key(a) < key(b); });
  Series sorted;
  for (const Judgement* member : order) sorted.push_back(*member);
  return sorted;
}

/// What slows all work comes before what slows only some.
int reach_order(Cause cause) {
  return cause == Cause::busy_device ? 0 : cause == Cause::low_clocks ? 1 : cause == Cause::throttled ? 2 : 3;
}

}  // namespace

Judgement judge(const Observation& observation, const DeviceProfile& device,
                const std::optional<Expectation>& of_traffic) {
  Judgement judged = compare_with_limits(observation, device, of_traffic);
  judged.findings = causes::ranked(judged.forecast ? causes::apply<causes::ModelRule>(JudgedModel(judged))
                                   : is_collective(observation.op)
                                       ? causes::apply<causes::LinkRule>(causes::BetweenGpus{judged})
                                       : causes::apply<causes::NumberRule>(judged));
  if (judged.cost) add_counted_causes(judged);
  // A flaw that accounts for the time leaves nothing for other suspects to explain.
  while (judged.flaw_explains_it() && judged.findings.size() > 1 &&
         judged.findings.back().odds < Odds::very_likely)
    judged.findings.pop_back();
  // A number that may well be healthy is no reason for a hunt.
  if (judged.is(Outcome::headroom) && judged.across && judged.across != Outcome::unknown) {
    while (!judged.findings.empty() && judged.findings.back().odds < Odds::likely) judged.findings.pop_back();
  }
  return judged;
}

SeriesJudgement judge_series(const std::vector<Observation>& observations, const DeviceProfile& device) {
  SeriesJudgement series;
  for (const Observation& observation : observations) series.members.push_back(judge(observation, device));
  if (!observations.empty()) series.members.front().leads_series = true;
  series.findings = causes::ranked(causes::apply<causes::SeriesRule>(in_fixed_order(series.members, false)));
  const Series between_gpus = in_fixed_order(series.members, true);
  for (const model::Finding& found :
       causes::apply<causes::LinkSeriesRule>(causes::AllBetweenGpus{between_gpus}))
    series.findings.push_back(found);
  for (Judgement& member : series.members) {
    for (const model::Finding& finding : series.findings) {
      const auto cleared = [&](const model::Finding& suspect) { return clears(finding, suspect, member); };
      auto& suspects = member.findings;
      suspects.erase(std::remove_if(suspects.begin(), suspects.end(), cleared), suspects.end());
      // The other direction is fast from the same kind of memory, so that alone is not shown to be the cause.
      for (model::Finding& suspect : suspects) {
        if (finding.cause == Cause::asymmetric_transfer && suspect.cause == Cause::pageable_memory)
          suspect.odds = std::min(suspect.odds, Odds::very_likely);
      }
    }
  }
  return series;
}

std::vector<model::Finding> audit(const DeviceProfile& device) {
  std::vector<model::Finding> findings = causes::apply<causes::StateRule>(device);
  std::stable_sort(findings.begin(), findings.end(), [](const model::Finding& a, const model::Finding& b) {
    return reach_order(a.cause) < reach_order(b.cause);
  });
  return causes::ranked(std::move(findings));
}

std::vector<model::Finding> audit_results(const DeviceProfile& device) {
  causes::Found lopsided = causes::asymmetric_transfer::from_results(device);
  if (!lopsided) return {};
  lopsided->cause = Cause::asymmetric_transfer;
  return {*lopsided};
}

}  // namespace headroom

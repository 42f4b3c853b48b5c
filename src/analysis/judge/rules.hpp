#pragma once

// What a cause's file provides: a rule for each kind of evidence that can show it.

#include <map>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "analysis/judge/counted_kernel.hpp"
#include "analysis/judge/judgement.hpp"
#include "analysis/judge/model_step.hpp"
#include "analysis/judge/program/program.hpp"
#include "analysis/judge/program/replay.hpp"
#include "analysis/judge/thresholds.hpp"
#include "analysis/model/finding.hpp"

namespace headroom::causes {

using model::Finding;
using program::CallChange;
using program::Edit;
using program::Group;
using program::IdealTimes;
using program::limit;
using program::Program;
using program::unlimited;
using program::WorkChange;

/// Empty where the rule does not apply.
using Found = std::optional<Finding>;

/// A finding on a timeline, with the edit from whose replay its saving comes.
struct Proposal {
  Finding finding;
  Edit edit;
  Nanos cost = 0;  ///< What the fix itself takes, once.
  /// The fix is real work, so a simple one that saves nearly as much of the same time goes first.
  bool laborious = false;
  /// A milder fix for the same time, which goes first however much more this one saves.
  std::optional<Cause> goes_beyond = std::nullopt;
};

/// A judgement of data that moves between GPUs, which no rule on one device's numbers applies to.
struct BetweenGpus {
  const Judgement& judged;

  /// Slow for want of bandwidth, on a path that is known.
  bool slow() const { return judged.is(Outcome::headroom) && !judged.expected->mostly_fixed(); }
};
struct AllBetweenGpus {
  const Series& members;
};

using LinkRule = Found (*)(const BetweenGpus&);
using LinkSeriesRule = Found (*)(const AllBetweenGpus&);
using NumberRule = Found (*)(const Judgement&);
using ModelRule = Found (*)(const JudgedModel&);
using SeriesRule = Found (*)(const Series&);
using StateRule = Found (*)(const DeviceProfile&);
using TimelineRule = std::optional<Proposal> (*)(const Program&);
using KernelRule = std::optional<KernelProposal> (*)(const CountedKernel&);
using RunRule = Found (*)(const Program&);  ///< For what no replay can put a time on.

/// One cause's rules, sorted by their signatures.
class Rules {
 public:
  template <class... Rule>
  explicit Rules(Rule... rules) {
    (std::get<std::vector<Rule>>(rules_).push_back(rules), ...);
  }

  template <class Rule>
  const std::vector<Rule>& of_kind() const {
    return std::get<std::vector<Rule>>(rules_);
  }

 private:
  std::tuple<std::vector<NumberRule>, std::vector<SeriesRule>, std::vector<StateRule>,
             std::vector<TimelineRule>, std::vector<RunRule>, std::vector<LinkRule>,
             std::vector<LinkSeriesRule>, std::vector<ModelRule>, std::vector<KernelRule>>
      rules_;
};

#define HEADROOM_DECLARE_RULES(name) \
  namespace name {                   \
  Rules rules();                     \
  }
HEADROOM_CAUSES(HEADROOM_DECLARE_RULES)

/// In the order of `Cause`.
const std::vector<Rules>& all_rules();

/// What every rule of one kind finds in its subject, in the order of the causes.
template <class Rule, class Subject>
auto apply(const Subject& subject) {
  std::vector<typename std::invoke_result_t<Rule, const Subject&>::value_type> results;
  for (std::size_t cause = 0; cause < all_rules().size(); ++cause) {
    for (const Rule rule : all_rules()[cause].of_kind<Rule>()) {
      auto result = rule(subject);
      if (!result) continue;
      if constexpr (std::is_same_v<Rule, TimelineRule> || std::is_same_v<Rule, KernelRule>) {
        result->finding.cause = static_cast<Cause>(cause);
      } else {
        result->cause = static_cast<Cause>(cause);
      }
      results.push_back(std::move(*result));
    }
  }
  return results;
}

/// Likeliest first; of those that are shown, the largest first. Long shots go where better is on offer.
std::vector<Finding> ranked(std::vector<Finding> findings);

/// Whether two members of a series differ in nothing that the user gave but their figure and `varied`.
enum class Varied { nothing, op, size, threads, grid, host_memory };
bool alike(const Observation& a, const Observation& b, Varied varied);

inline bool well_below(std::optional<Hertz> clock, std::optional<Hertz> reference) {
  return clock && reference && *clock < *reference * low_clock_share;
}

/// The clock that a healthy GPU holds. NVML's maximum is a boost bin that a GeForce never reaches.
std::optional<Hertz> rated_core_clock(const DeviceProfile& gpu);

// Rules on what only one caller has, or that another cause defers to.

namespace throttled {
Found from_clock_reasons(const DeviceProfile& device);
}

namespace no_reuse {
Found from_shares(const Judgement& c);
}
namespace low_occupancy {
/// For a kernel that is known to be slow, from its launch alone. `grid` is in blocks.
Found from_resources(const LaunchResources& taken, std::optional<double> grid, const DeviceSpec& spec);
}  // namespace low_occupancy
namespace cold_start {
/// For each call of a trace in which no step repeats, whether it belongs to an operator's first run. Else
/// empty.
std::vector<bool> first_uses(const Program& program);
}  // namespace cold_start
namespace host_bound {
/// By call, the part of the pause before it that the steady steps spend in a DataLoader.
std::map<std::uint32_t, Nanos> loading_before(const Program& program);
}  // namespace host_bound
namespace unfused_attention {
/// For each of `Operators::runs`.
std::vector<bool> runs_in_attention(const Program& program);
}  // namespace unfused_attention
namespace asymmetric_transfer {
Found from_results(const DeviceProfile& device);
}

}  // namespace headroom::causes

#include "analysis/judge/program/savings.hpp"
#include "analysis/judge/program/profiler_cost.hpp"
#include "analysis/judge/program/sampled_kernels.hpp"
#include "analysis/judge/program/whole_run.hpp"
#include "analysis/judge/rules.hpp"

#include <future>

namespace headroom::program {
namespace {

struct Candidate {
  causes::Proposal proposal;
  Nanos alone = 0;
  bool taken = false;
  StepTimes times = {};     ///< Of a step with this fix alone.
  std::size_t finding = 0;  ///< Its place among the findings, until they are sorted.
};

/// How many steady steps the whole trace's savings stand for. Steps that it cuts must not count in full.
double steps_worth(const Program& program, const Savings& savings) {
  const TraceFacts& facts = program.trace.facts;
  return std::min(static_cast<double>(program.steps.all.size()),
                  (facts.window_end - facts.window_start) / to_seconds(savings.traced.step));
}

/// The profiler's cost taken out, the edits of those taken, and those of one more.
std::vector<Edit> edits_with(const Edit& untraced, const std::vector<Candidate>& candidates,
                             const Candidate* more) {
  std::vector<Edit> edits = {untraced};
  for (const Candidate& candidate : candidates) {
    if (candidate.taken || &candidate == more) edits.push_back(candidate.proposal.edit);
  }
  return edits;
}

/// In the whole run, or in one step. What a fix costs once is nothing to a step.
Nanos saved_with(const Program& program, const Edit& untraced, const std::vector<Candidate>& candidates,
                 const Candidate& more, const Savings& savings) {
  std::vector<Edit> edits = edits_with(untraced, candidates, &more);
  if (program.steps.found()) return savings.step.step - replayed_step(program, edits).step;
  Nanos costs = 0;
  for (const Candidate& candidate : candidates)
    costs += candidate.taken || &candidate == &more ? candidate.proposal.cost : 0;
  return time_saved(program, std::move(edits)) - costs - savings.tracing;
}

void weigh_alone(const Program& program, const Edit& untraced, std::vector<Candidate>& candidates,
                 const Savings& savings) {
  // Two at a time: each replay holds a time for every call.
  const auto weigh_every_other = [&](std::size_t first) {
    for (std::size_t index = first; index < candidates.size(); index += 2) {
      Candidate& one = candidates[index];
      if (program.steps.found()) one.times = replayed_step(program, {untraced, one.proposal.edit});
      one.alone = program.steps.found() ? savings.step.step - one.times.step
                                        : saved_with(program, untraced, candidates, one, savings);
    }
  };
#ifdef __EMSCRIPTEN__
  // A thread seems to start there, and never runs.
  constexpr std::launch policy = std::launch::deferred;
#else
  const std::launch policy = std::launch::async | std::launch::deferred;
#endif
  std::future<void> odd_ones = std::async(policy, weigh_every_other, 1);
  weigh_every_other(0);
  odd_ones.get();
}

/// In a whole run certain fixes go first, then the larger. A step's go by their size.
std::vector<Candidate*> in_order(const Program& program, std::vector<Candidate>& candidates, Nanos smallest) {
  std::vector<Candidate*> order;
  for (Candidate& candidate : candidates) order.push_back(&candidate);
  const auto rank = [&](const Candidate* one) {
    return std::tuple(one->alone >= smallest, !program.steps.found() && one->proposal.finding.shown(),
                      one->proposal.laborious ? one->alone * 3 / 4 : one->alone);
  };
  std::stable_sort(order.begin(), order.end(),
                   [&](const Candidate* a, const Candidate* b) { return rank(a) > rank(b); });
  for (auto one = order.begin(); one != order.end(); ++one) {
    const auto is_milder = [cause = (*one)->proposal.goes_beyond](const Candidate* other) {
      return other->proposal.finding.cause == cause;
    };
    std::stable_partition(one, order.end(), is_milder);
  }
  return order;
}

/// Whether a fix that is small beside the whole process still matters to its loop.
bool matters_in_loop(const Program& program, const Edit& untraced, const Candidate& candidate, Nanos added,
                     const Savings& savings) {
  if (!savings.loop.found()) return false;
  const Nanos least = savings.step.step / active_time_per_saving;
  return added >= std::max(least * static_cast<Nanos>(savings.loop.all.size()), to_nanos(least_saving)) &&
         savings.step.step - mean_step(program, savings.loop, {untraced, candidate.proposal.edit}).step >=
             least;
}

/// What the fixes of a whole run do to one step of its loop.
void add_loop_steps(const Program& program, const Edit& untraced, const std::vector<Candidate>& candidates,
                    Savings& savings) {
  const StepTimes fixed = mean_step(program, savings.loop, edits_with(untraced, candidates, nullptr));
  if ((savings.step.step - fixed.step) * run_time_per_saving < savings.step.step) return;
  savings.fixed = fixed;
  for (const Candidate& candidate : candidates) {
    if (!candidate.taken) continue;
    savings.findings[candidate.finding].step_after =
        to_seconds(mean_step(program, savings.loop, {untraced, candidate.proposal.edit}).step);
  }
}

model::Finding credited(const Program& program, const Candidate& candidate, Nanos added, Nanos smallest,
                        const Savings& savings) {
  model::Finding found = candidate.proposal.finding;
  found.saving = to_seconds(added);
  if (added > 0 && std::abs(added - candidate.alone) > added / 4) {
    found.saving_alone = to_seconds(candidate.alone);
    found.pays_alone = candidate.alone >= smallest;
  }
  if (!found.place.call && !program.steps.found() && !program.trace.sources.empty())
    found.place.call = call_that_gains_most(program, candidate.proposal.edit);
  if (!program.steps.found()) return found;
  const Seconds saving = to_seconds(std::clamp<Nanos>(candidate.alone, 0, added));
  found.step = {saving, to_seconds(added), to_seconds(candidate.times.step),
                to_seconds(savings.step.busy - candidate.times.busy), holder_of(candidate.times)};
  found.saving = saving * steps_worth(program, savings);
  return found;
}

}  // namespace

Nanos smallest_saving(const Program& program) {
  const TraceFacts& facts = program.trace.facts;
  return std::max({program.active / active_time_per_saving,
                   to_nanos(facts.window_end - facts.window_start) / run_time_per_saving,
                   to_nanos(least_saving)});
}

Holder holder_of(const StepTimes& times) {
  if (times.busy * 5 < times.step * 4) return Holder::host;
  if (times.communicating * 2 > times.busy) return Holder::communication;
  return times.copying * 2 > times.busy ? Holder::copies : Holder::kernels;
}

// Each fix is credited with what it adds to those before it, so no time is promised twice.
Savings find_savings(const Program& program) {
  const Edit untraced = without_tracing(program);
  const bool stepped = program.steps.found();
  Savings savings;
  if (stepped) {
    savings.traced = replayed_step(program, {});
    savings.step = replayed_step(program, {untraced});
    savings.tracing =
        to_nanos(to_seconds(savings.traced.step - savings.step.step) * steps_worth(program, savings));
  } else {
    savings.tracing = time_saved(program, {untraced});
    savings.loop = loop_of_whole_run(program);
    if (savings.loop.found()) savings.fixed = savings.step = mean_step(program, savings.loop, {untraced});
  }
  std::vector<Candidate> candidates;
  for (causes::Proposal& proposal : causes::apply<causes::TimelineRule>(program))
    candidates.push_back({std::move(proposal)});
  for (causes::Proposal& proposal : far_from_limits(program)) candidates.push_back({std::move(proposal)});
  weigh_alone(program, untraced, candidates, savings);

  const Nanos step = savings.step.step;
  const auto smallest = [&](Nanos saved) {
    if (!stepped) return smallest_saving(program);
    return std::max<Nanos>({(step - saved) / active_time_per_saving, step / run_time_per_saving, 1});
  };
  const std::vector<Candidate*> order = in_order(program, candidates, smallest(0));
  Nanos so_far = 0;
  // In a step the host and the device hide each other, so a fix that saved nothing gets a second turn.
  for (int turn = 0; turn < (stepped ? 2 : 1); ++turn) {
    for (Candidate* candidate : order) {
      if (candidate->taken) continue;
      const Nanos added = savings.findings.empty()
                              ? candidate->alone
                              : saved_with(program, untraced, candidates, *candidate, savings) - so_far;
      if (added < smallest(so_far) && !matters_in_loop(program, untraced, *candidate, added, savings))
        continue;
      candidate->taken = true;
      candidate->finding = savings.findings.size();
      so_far += added;
      savings.findings.push_back(credited(program, *candidate, added,
                                          std::min(smallest(0), savings.loop.found() ? added : unlimited),
                                          savings));
    }
  }
  if (savings.loop.found()) add_loop_steps(program, untraced, candidates, savings);
  std::stable_sort(savings.findings.begin(), savings.findings.end(),
                   [](const model::Finding& a, const model::Finding& b) { return *a.saving > *b.saving; });
  if (!stepped) {
    for (const model::Finding& found : savings.findings) savings.avoidable += *found.saving;
    return savings;
  }
  savings.avoidable = to_seconds(so_far) * steps_worth(program, savings);

  savings.fixed = replayed_step(program, edits_with(untraced, candidates, nullptr));
  // Slow kernels that the host hides are worth knowing of, though mending them saves nothing yet.
  for (const Candidate* candidate : order) {
    if (candidate->taken || (savings.step.busy - candidate->times.busy) * 5 < savings.step.busy) continue;
    const StepTimes with = replayed_step(program, edits_with(untraced, candidates, candidate));
    if ((savings.fixed.busy - with.busy) * 5 >= savings.fixed.busy)
      savings.findings.push_back(credited(program, *candidate, 0, smallest(0), savings));
  }
  return savings;
}

}  // namespace headroom::program

#include "analysis/judge/program/judge_program.hpp"

#include <algorithm>
#include <utility>

#include "analysis/judge/program/operator_fix.hpp"
#include "analysis/judge/program/ranks.hpp"
#include "analysis/judge/program/savings.hpp"
#include "analysis/judge/program/step_picture.hpp"
#include "analysis/judge/program/time_shares.hpp"
#include "analysis/judge/rules.hpp"

namespace headroom {
namespace {

void add_ranks(const program::Job& job, ProgramJudgement& judged) {
  judged.job = &job;
  for (const program::Rank& rank : job.ranks) {
    judged.run.ranks.push_back({*rank.number, rank.file, to_seconds(rank.step), to_seconds(rank.working),
                                to_seconds(std::max<Nanos>(0, rank.own() - rank.working)),
                                to_seconds(rank.exposed), &rank == &job.ranks[job.judged]});
  }
}

void weigh_groups(const program::Program& program, ProgramJudgement& judged) {
  Nanos all = 0;
  for (std::uint32_t index = 0; index < program.trace.work.size(); ++index) {
    if (counts_in_answer(program.trace, program.steps, index)) all += program.trace.work[index].duration();
  }
  const Nanos smallest = program.trace.is_own() && program.steps.found() ? all / active_time_per_saving
                                                                         : smallest_saving(program);
  Nanos unjudged = 0;
  Nanos healthy = 0;
  Nanos slow = 0;
  for (std::size_t index = 0; index < program.groups.size(); ++index) {
    const program::Group& group = program.groups[index];
    const Judgement& c = group.judged;
    if (c.seen.op == Op::kernel && c.is(Outcome::unknown)) unjudged += group.weight;
    if (c.is(Outcome::at_limit) || c.is(Outcome::latency_bound)) healthy += group.weight;
    if (c.is(Outcome::headroom)) slow += group.weight;
    const double lost = static_cast<double>(group.weight) * (1 - c.share_of_ceiling().value_or(1));
    if (!judged.slow_group && c.is(Outcome::headroom) && lost >= static_cast<double>(smallest))
      judged.slow_group = index;
  }
  const auto of_all = [&](Nanos time) {
    return static_cast<double>(time) / static_cast<double>(std::max<Nanos>(all, 1));
  };
  judged.device_time = to_seconds(all);
  judged.run.judged_share = of_all(healthy + slow);
  judged.healthy_share = of_all(healthy);
  if (unjudged >= smallest) judged.unjudged_kernels = to_seconds(unjudged);

  for (const TimeShare& share : judged.run.time_shares) {
    const auto slice = from_name<Slice>(share.name);
    if (slice == Slice::kernels || slice == Slice::copies) judged.busy += share.time;
  }
  judged.mostly_idle = judged.busy * 2 < to_seconds(program.active) || judged.busy * 10 < judged.run.wall;
}

Seconds stalled_time(const program::Program& program) {
  constexpr Nanos shortest_stall = 1'000'000;
  const Timeline& trace = program.trace;
  Nanos stalled = 0;
  Nanos reach = 0;
  for (std::uint32_t index = 0; index < program.steps.end_work; ++index) {
    const TracedWork& work = trace.work[index];
    if (work.call != no_index && program.steps.holds_work(trace, index)) {
      const Nanos late = work.start - std::max(reach, trace.calls[work.call].end);
      if (late > shortest_stall) stalled += late;
    }
    reach = std::max(reach, work.end);
  }
  return to_seconds(stalled) / static_cast<double>(program.steps.steady_count);
}

/// The narrowest type that the findings' fixes turn fp32 into.
std::optional<DataType> type_after(const std::vector<model::Finding>& findings) {
  std::optional<DataType> type;
  for (const model::Finding& found : findings) {
    const auto* seen = std::get_if<evidence::OfOperators>(&found.evidence);
    if (seen == nullptr || found.step->added == Seconds(0)) continue;
    const auto* wide = std::get_if<evidence::WideOperators>(seen);
    if (wide != nullptr && wide->to != DataType::fp32) return wide->to;
    if (const auto* idle = std::get_if<evidence::OrdinaryCores>(seen)) type = idle->to;
  }
  return type;
}

void add_step(const program::Program& program, const program::Savings& savings, ProgramJudgement& judged) {
  RunSummary& run = judged.run;
  run.steps = static_cast<double>(program.steps.all.size());
  run.step = to_seconds(savings.step.step);
  run.traced_step = to_seconds(savings.traced.step);
  run.step_busy = to_seconds(savings.step.busy);
  run.step_after = to_seconds(savings.fixed.step);
  run.step_shares = step_shares(program, *run.step, *run.step_busy);
  run.timeline = step_timeline(program);
  judged.group_steps = group_times_in_step(program);
  judged.steps = program.steps;
  judged.held_by = holder_of(savings.fixed);
  judged.busy_after = to_seconds(savings.fixed.busy);
  judged.stalled = std::min(stalled_time(program), *run.step - *run.step_busy);
  judged.mostly_idle = holder_of(savings.step) == Holder::host;
  if (const auto arithmetic = step_arithmetic(program, type_after(savings.findings))) {
    judged.arithmetic = arithmetic->type;
    run.peak_share = arithmetic->flops / arithmetic->peak / *run.step;
    run.peak_share_after = arithmetic->flops / arithmetic->peak / *run.step_after;
  }
}

/// Where in a whole process its loop lies.
void add_loop(const program::Steps& loop, ProgramJudgement& judged) {
  const Timeline& trace = judged.trace;
  RunSummary& run = judged.run;
  run.steps = static_cast<double>(loop.all.size());
  run.before_steps = std::max(Seconds(0), to_seconds(loop.all.front().start) - trace.facts.window_start);
  const Nanos end = std::max(loop.all.back().end, trace.work[loop.all.back().last_work].end);
  run.after_steps = std::max(Seconds(0), trace.facts.window_end - to_seconds(end));
}

/// For a program that is judged as a whole, but has a loop.
void add_mean_step(const program::Savings& savings, ProgramJudgement& judged) {
  judged.run.step = to_seconds(savings.step.step);
  judged.run.step_after = to_seconds(savings.fixed.step);
  judged.run.step_busy = to_seconds(savings.step.busy);
  judged.mostly_idle = savings.step.busy * 2 < savings.step.step;
  add_loop(savings.loop, judged);
}

/// The profiler's cost is known to about a factor of three, so it may be all that makes the host look slow.
void doubt_slow_launches(const RunSummary& run, std::vector<model::Finding>& findings) {
  const Seconds doubt = (*run.traced_step - *run.step) * 2;
  for (model::Finding& found : findings) {
    if (found.cause == Cause::launch_bound && found.shown() && *run.step - found.step->after < doubt)
      found.odds = Odds::likely;
  }
}

void find_causes(const program::Program& program, ProgramJudgement& judged) {
  program::Savings savings = find_savings(program);
  judged.run.tracing = to_seconds(savings.tracing);
  if (program.steps.found()) {
    add_step(program, savings, judged);
    doubt_slow_launches(judged.run, savings.findings);
    if (program.trace.is_own()) add_loop(program.steps, judged);
  }
  if (savings.loop.found()) add_mean_step(savings, judged);
  judged.findings = std::move(savings.findings);
  judged.run.avoidable = savings.avoidable;

  for (const model::Finding& found : causes::ranked(causes::apply<causes::RunRule>(program))) {
    const auto same_cause = [&](const model::Finding& other) { return other.cause == found.cause; };
    if (std::any_of(judged.findings.begin(), judged.findings.end(), same_cause)) continue;
    judged.findings.push_back(found);
    if (const auto* spinning =
            std::get_if<evidence::SpinningWaits>(std::get_if<evidence::OfTimeline>(&found.evidence)))
      judged.run.cpu_avoidable = spinning->cpu;
  }
}

}  // namespace

ProgramJudgement judge_program(const Timeline& trace, const Machine& machine, const program::Job* job) {
  const TraceFacts& facts = trace.facts;
  ProgramJudgement judged = {trace, machine};
  judged.partial =
      !facts.ending.empty() || facts.cut_short || facts.recording.file_cut_off || facts.dropped > 0;
  RunSummary& run = judged.run;
  run.command = facts.command;
  run.exit_status = facts.exit_status;
  run.wall = facts.window_end - facts.window_start;
  run.cpu = facts.cpu;
  run.operations = static_cast<double>(trace.work.size());
  run.dropped = facts.dropped;
  run.time_shares = program::time_shares(trace);
  if (trace.work.empty()) return judged;

  program::Program program(trace, machine, job);
  if (job != nullptr) add_ranks(*job, judged);
  judged.api = program.api;
  weigh_groups(program, judged);
  find_causes(program, judged);
  judged.operators = std::move(program.operators);
  judged.groups = std::move(program.groups);
  return judged;
}

}  // namespace headroom

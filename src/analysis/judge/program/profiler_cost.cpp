#include "analysis/judge/program/profiler_cost.hpp"

#include <algorithm>

namespace headroom::program {
namespace {

// In nanoseconds, fitted to host-bound programs with and without the profiler: PyTorch 2.11 on an H200's
// host.
constexpr double cost_of_operator = 2200;
constexpr double cost_of_shapes = 1800;

constexpr double cost_of_python_call = 350;
/// A faster host than the one that these were fitted on must still have some time of its own left.
constexpr double most_profiler_share = 0.65;

double starts_within(const std::vector<Nanos>& starts, Interval span) {
  const auto first = std::lower_bound(starts.begin(), starts.end(), span.start);
  return static_cast<double>(std::lower_bound(first, starts.end(), std::max(span.start, span.end)) - first);
}

}  // namespace

std::vector<Nanos> profiler_costs(const Program& program) {
  const Timeline& trace = program.trace;
  const Recording& recording = trace.facts.recording;
  std::vector<Interval> learning;
  for (const TracedSpan& span : trace.spans) {
    if (span.kind == SpanKind::learning) learning.push_back({span.start, span.end});
  }
  if (recording.profiler != Profiler::pytorch && (learning.empty() || trace.operators.empty())) return {};
  // In a trace of our own, the other operators are copies.
  const auto was_recorded = [&](Nanos time) {
    return !trace.is_own() || std::any_of(learning.begin(), learning.end(), [&](Interval span) {
      return span.start <= time && time < span.end;
    });
  };
  const double each = cost_of_operator + (recording.shapes ? cost_of_shapes : 0);
  std::vector<Nanos> operators;
  for (const TracedOperator& op : trace.operators) {
    if ((!program.steps.found() || program.steps.drives[op.thread]) && was_recorded(op.start))
      operators.push_back(op.start);
  }
  std::vector<Nanos> python;
  for (std::size_t thread = 0; thread < std::min(trace.python_calls.size(), trace.threads.size()); ++thread) {
    if (!program.steps.drives[thread]) continue;
    const auto added =
        python.insert(python.end(), trace.python_calls[thread].begin(), trace.python_calls[thread].end());
    std::inplace_merge(python.begin(), added, python.end());
  }

  std::vector<Nanos> costs(trace.calls.size());
  // An operator's cost comes at its start and its end, so what one pause cannot hold goes to the next.
  double owed = 0;
  for (std::uint32_t call = 0; call < trace.calls.size(); ++call) {
    Nanos pause = 0;
    for (const Interval span : program.pause_before(call)) {
      if (span.end == span.start) continue;
      pause += span.end - span.start;
      owed += each * starts_within(operators, span) + cost_of_python_call * starts_within(python, span);
    }
    costs[call] = static_cast<Nanos>(std::clamp(static_cast<double>(pause) * most_profiler_share, 0.0, owed));
    owed = std::min(owed - static_cast<double>(costs[call]), 4 * each);
  }
  return costs;
}

Edit without_tracing(const Program& program) {
  const auto cost_of = [&program](std::uint32_t index) {
    const Call& call = program.trace.calls[index];
    // CUPTI times a copy with extra commands on the device, and a call that blocks waits for those too.
    const bool doubled = program.api == Api::cuda && program.trace.type_of(call).blocking;
    const Nanos each = doubled ? program.pace.tracing * 5 / 3 : program.pace.tracing;
    return program.tracing_within.of(index) + std::min(each, call.duration() * 2 / 3);
  };
  Edit edit;
  edit.call = [=, &program](std::uint32_t index, CallChange& change) {
    const Migration::Times paging = program.paged_out_before(index);
    limit(change.gap, change.gap - program.recording_before(index) - (paging.traced - paging.untraced));
    // A call that waits for its own work gains through that work.
    const bool blocks = program.trace.type_of(program.trace.calls[index]).blocking;
    change.cut += blocks ? program.tracing_within.of(index) : cost_of(index);
  };
  edit.work = [=, &program](std::uint32_t index, WorkChange& change) {
    const TracedWork& work = program.trace.work[index];
    if (work.call != no_index) change.cut += cost_of(work.call);
    if (program.paged_in.bytes() == Bytes(0)) return;
    const Migration::Times paging = program.paged_in.between(work.start, work.end);
    limit(change.duration, change.duration - (paging.traced - paging.untraced));
  };
  return edit;
}

}  // namespace headroom::program

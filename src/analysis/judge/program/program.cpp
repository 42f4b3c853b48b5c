#include "analysis/judge/program/program.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/judge/program/profiler_cost.hpp"
#include "analysis/model/statistics.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/expectation.hpp"

namespace headroom::program {
namespace {

constexpr Nanos never = std::numeric_limits<Nanos>::max();

/// A trace does not show locks or joins. A thread is taken to have waited for another when it resumes
/// just after that one's call, and that one then stays quiet for much longer.
std::vector<std::uint32_t> find_predecessors(const Timeline& trace) {
  const std::vector<Call>& calls = trace.calls;
  std::vector<bool> hands_over(calls.size());
  std::vector<Nanos> next_start(trace.threads.size(), never);
  for (std::size_t index = calls.size(); index-- > 0;) {
    const Call& call = calls[index];
    if (index + 1 < calls.size() && calls[index + 1].thread != call.thread) {
      const Nanos delay = calls[index + 1].start - call.end;
      hands_over[index] = delay >= 0 && (next_start[call.thread] - call.end) / 4 > delay;
    }
    next_start[call.thread] = call.start;
  }
  std::vector<std::uint32_t> follows(calls.size());
  std::vector<std::uint32_t> latest(trace.threads.size(), no_index);
  for (std::uint32_t index = 0; index < calls.size(); ++index) {
    const std::uint32_t own = std::exchange(latest[calls[index].thread], index);
    follows[index] = own;
    if (index == 0 || !hands_over[index - 1]) continue;
    const Nanos start = calls[index].start;
    if (own == no_index || (start - calls[index - 1].end) * 2 < start - calls[own].end)
      follows[index] = index - 1;
  }
  return follows;
}

/// Python runs one thread at a time, and waits while autograd's thread works, so their calls are one
/// sequence.
std::vector<std::uint32_t> find_python_predecessors(const Timeline& trace, const Steps& steps) {
  std::vector<std::uint32_t> follows(trace.calls.size(), no_index);
  std::vector<std::uint32_t> latest(trace.threads.size(), no_index);
  std::uint32_t last = no_index;
  for (std::uint32_t index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (!steps.drives[call.thread]) continue;
    follows[index] = last != no_index && trace.calls[last].end <= call.start ? last : latest[call.thread];
    latest[call.thread] = index;
    if (last == no_index || call.end >= trace.calls[last].end) last = index;
  }
  return follows;
}

/// Several processes are not one sequence.
bool is_one_python(const Timeline& trace, const Steps& steps) {
  if (!trace.is_own() || !steps.found()) return trace.facts.recording.profiler == Profiler::pytorch;
  std::set<int> processes;
  for (std::size_t thread = 0; thread < trace.threads.size(); ++thread) {
    if (steps.drives[thread]) processes.insert(trace.threads[thread].process);
  }
  return processes.size() == 1;
}

std::vector<bool> find_lone_work(const Timeline& trace) {
  std::vector<bool> alone(trace.work.size(), true);
  std::vector<std::uint32_t> longest_running(trace.facts.devices.size(), no_index);
  for (std::uint32_t index = 0; index < trace.work.size(); ++index) {
    const TracedWork& work = trace.work[index];
    std::uint32_t& other = longest_running[trace.type_of(work).device];
    if (other != no_index) {
      const Nanos shared = std::min(trace.work[other].end, work.end) - work.start;
      if (shared * 10 > work.duration()) alone[index] = false;
      if (shared * 10 > trace.work[other].duration()) alone[other] = false;
    }
    if (other == no_index || work.end > trace.work[other].end) other = index;
  }
  return alone;
}

Nanos typical(const std::vector<double>& samples, double fraction, Nanos otherwise) {
  constexpr std::size_t fewest_samples = 5;
  return samples.size() < fewest_samples ? otherwise : static_cast<Nanos>(quantile(samples, fraction));
}

/// CUPTI's cost is much the same everywhere. What a profiled event costs depends on the OpenCL driver, so
/// there the traced calls are set against the untraced ones of the profile.
Nanos cost_of_tracing(const Program& program, Nanos traced_call) {
  if (program.api == Api::cuda) return std::min<Nanos>(1800, traced_call / 3);
  const DeviceProfile& device = program.ceilings_of(program.trace.work.front());
  const Result* untraced =
      starts_with(device.id, "opencl") ? find_result(device, Metric::launch_call) : nullptr;
  const Nanos least = std::min<Nanos>(300, traced_call / 3);
  if (untraced == nullptr) return least;
  return std::clamp(traced_call - to_nanos(Seconds(untraced->value)), least, traced_call * 2 / 3);
}

Pace find_pace(const Program& program) {
  const Timeline& trace = program.trace;
  std::vector<double> calls, latencies, gaps, wakes;
  const std::size_t stride = trace.work.size() / 4096 | 1;
  for (std::size_t index = 1; index < trace.work.size(); index += stride) {
    const TracedWork& work = trace.work[index];
    const TracedWork& before = trace.work[index - 1];
    if (work.call == no_index || program.kind_of(trace.calls[work.call]) != CallKind::launch) continue;
    const Call& call = trace.calls[work.call];
    calls.push_back(static_cast<double>(call.duration()));
    if (before.end <= call.start) latencies.push_back(static_cast<double>(work.start - call.start));
    if (before.end > call.end + call.duration() && work.start >= before.end) {
      gaps.push_back(static_cast<double>(work.start - before.end));
    }
    if (work.call + 1 == trace.calls.size()) continue;
    const Call& next = trace.calls[work.call + 1];
    if (program.kind_of(next) == CallKind::wait && next.start < work.end && next.end > work.end) {
      wakes.push_back(static_cast<double>(next.end - work.end));
    }
  }
  // The fallbacks are those of an H100's host.
  Pace pace;
  pace.call = std::min<Nanos>(typical(calls, 0.25, 4000), 20'000);
  pace.latency = std::min<Nanos>(typical(latencies, 0.25, 7000), 100'000);
  pace.gap = std::min(typical(gaps, 0.25, 1500), pace.latency);
  pace.wake = std::min<Nanos>(typical(wakes, 0.25, 3000), 100'000);
  pace.tracing = cost_of_tracing(program, pace.call);
  pace.dispatch = trace.facts.framework == Framework::native ? 20'000 : 100'000;
  // A framework's own code takes this long between two launches: to walk a model, or sort its parameters.
  if (program.steps.found() && trace.facts.framework == Framework::pytorch) pace.dispatch = 1'000'000;
  return pace;
}

/// Keeps six significant bits, so that sizes within 2% share a look-up.
std::uint64_t rounded_size(std::uint64_t bytes) {
  int shift = 0;
  while ((bytes >> shift) >= 64) ++shift;
  return std::max<std::uint64_t>(1, bytes >> shift << shift);
}

}  // namespace

Program::Program(const Timeline& linked, const Machine& ran_on, const Job* of_job)
    : trace(linked),
      machine(ran_on),
      operators(find_operators(linked, ran_on.devices)),
      steps(find_steps(linked)),
      groups(judged_groups(linked, operators, steps, ran_on.devices, of_job)),
      follows(is_one_python(linked, steps) ? find_python_predecessors(linked, steps)
                                           : find_predecessors(linked)),
      alone(find_lone_work(linked)),
      job(of_job),
      paged_in(linked, ran_on.devices.front(), Migration::Direction::to_device),
      paged_out(linked, ran_on.devices.front(), Migration::Direction::to_host) {
  Nanos cuda_lead = 0;
  for (const TracedWork& work : trace.work) {
    cuda_lead += trace.device_of(work).api == Api::cuda ? work.duration() : -work.duration();
    active = std::max(active, work.end - trace.work.front().start);
  }
  api = cuda_lead >= 0 ? Api::cuda : Api::opencl;
  pace = find_pace(*this);
  profiling_before = profiler_costs(*this);
  for (const TracedSpan& span : trace.spans) {
    const std::uint32_t call = span.kind == SpanKind::tracing ? trace.call_during_or_after(span) : no_index;
    if (call == no_index) continue;
    (trace.calls[call].start <= span.start ? tracing_within : tracing_before).add(call, span.duration());
  }
}

std::array<Interval, 2> Program::pause_before(std::uint32_t call) const {
  const Nanos start = trace.calls[call].start;
  if (steps.found() && call == steps.first_call)
    return {{{steps.steady_start(), start}, {steps.last_call_end, steps.steady_end()}}};
  return {{{follows[call] == no_index ? start : trace.calls[follows[call]].end, start}, {}}};
}

Nanos Program::gap_before(std::uint32_t call) const {
  const auto [first, second] = pause_before(call);
  return std::max<Nanos>(0, first.end - first.start + second.end - second.start - recording_before(call));
}

Place Program::place_of(std::uint32_t call) const {
  if (call == no_index) return {};
  const Call& made = trace.calls[call];
  return {trace.type_of(made).name, "", call, made.op == no_index ? std::nullopt : std::optional(made.op)};
}

Migration::Times Program::paged_out_before(std::uint32_t call) const {
  if (paged_out.bytes() == Bytes(0)) return {};
  return paged_out.between(trace.calls[call].start - gap_before(call), trace.calls[call].start);
}

bool Program::shares_host_memory(const TracedWork& work) const {
  const HostLink* link = machine.link_between(host_node, static_cast<Node>(trace.type_of(work).device));
  return trace.device_of(work).shares_host_memory ||
         (link != nullptr && link->kind == LinkKind::shared_memory);
}

Nanos IdealTimes::of(const TracedWork& work) {
  const std::uint64_t size = rounded_size(work.amount);
  const auto [entry, added] = known_.try_emplace({work.type, size});
  const WorkType& type = program_->trace.type_of(work);
  if (added && type.kind != WorkKind::kernel && type.kind != WorkKind::other) {
    Observation operation = observation_of(type, static_cast<double>(size));
    if (host_memory_) operation.host_memory = host_memory_;
    if (const auto expected = expectation(operation, program_->ceilings_of(work)))
      entry->second = expected->total().middle();
  }
  if (!entry->second) return work.duration();
  return std::min(work.duration(),
                  to_nanos(*entry->second * (static_cast<double>(work.amount) / static_cast<double>(size))));
}

}  // namespace headroom::program

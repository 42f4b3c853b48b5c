#include "analysis/judge/program/step_picture.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "analysis/judge/program/ranks.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/operators/operators.hpp"

namespace headroom::program {
namespace {

Activity activity_of(std::optional<Family> family) {
  if (!family || family == Family::indexing || family == Family::optimiser || family == Family::transform)
    return Activity::other_kernels;
  if (family == Family::product || family == Family::convolution) return Activity::products;
  if (family == Family::attention) return Activity::attention;
  const bool pointwise = family == Family::elementwise || family == Family::copy || family == Family::fused;
  return pointwise ? Activity::elementwise : Activity::reductions;
}

/// What each piece of work is a part of.
class WorkSorter {
 public:
  explicit WorkSorter(const Program& program)
      : program_(program),
        by_name_(program.trace.work_types.size()),
        of_kind_(program.operators.kinds.size()) {
    for (std::size_t index = 0; index < program.groups.size(); ++index) {
      const std::uint32_t kind = program.groups[index].kind;
      if (kind != no_index && !of_kind_[kind]) of_kind_[kind] = static_cast<int>(index);
    }
  }

  Activity activity(std::uint32_t index) {
    const TracedWork& work = program_.trace.work[index];
    const WorkType& type = program_.trace.type_of(work);
    if (type.communicates) return Activity::communication;
    if (const OperatorRun* run = program_.operators.run_of(index))
      return activity_of(program_.operators.kinds[run->kind].family);
    if (type.kind != WorkKind::kernel) return Activity::copies;
    if (!by_name_[work.type]) by_name_[work.type] = activity_of(kernel_traits(type.name).family);
    return *by_name_[work.type];
  }

  std::optional<int> group(std::uint32_t index) const {
    const OperatorRun* run = program_.operators.run_of(index);
    return run == nullptr ? std::nullopt : of_kind_[run->kind];
  }

 private:
  const Program& program_;
  std::vector<std::optional<Activity>> by_name_;
  std::vector<std::optional<int>> of_kind_;
};

/// Takes pieces in the order of their starts.
class LaneBuilder {
 public:
  explicit LaneBuilder(Interval window) : window_(window), reach_(window.start) {}

  void add(Nanos start, Nanos end, Activity activity, std::optional<int> group = std::nullopt) {
    constexpr Nanos finest = 300;
    start = std::max(start, reach_);
    end = std::min(end, window_.end);
    if (end <= start) return;
    reach_ = end;
    if (spans_.empty() || (end - opened_) * finest > window_.end - window_.start) {
      spans_.push_back({to_seconds(start - window_.start)});
      opened_ = start;
      longest_ = 0;
    }
    LaneSpan& span = spans_.back();
    span.time += to_seconds(end - start);
    if (end - start <= longest_) return;
    longest_ = end - start;
    span.activity = activity;
    span.group = group;
  }

  /// Joins neighbours that are alike.
  std::vector<LaneSpan> spans() const {
    const Seconds unseen = to_seconds(window_.end - window_.start) / 3000;
    std::vector<LaneSpan> joined;
    for (const LaneSpan& span : spans_) {
      LaneSpan* last = joined.empty() ? nullptr : &joined.back();
      if (last != nullptr && last->activity == span.activity && last->group == span.group &&
          span.start - last->start - last->time < unseen) {
        last->time += span.time;
      } else {
        joined.push_back(span);
      }
    }
    return joined;
  }

 private:
  Interval window_;
  Nanos reach_;
  Nanos opened_ = 0;
  Nanos longest_ = 0;
  std::vector<LaneSpan> spans_;
};

/// From when the step before it was done to when it was, as the host may run far ahead.
Interval median_step(const Program& program) {
  const Steps& steps = program.steps;
  const auto first = steps.all.begin() + static_cast<std::ptrdiff_t>(steps.first_steady);
  std::vector<TracedStep> steady(first, first + static_cast<std::ptrdiff_t>(steps.steady_count));
  std::stable_sort(steady.begin(), steady.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  const TracedStep& step = steady[steady.size() / 2];
  if (steps.grounds == StepGrounds::whole) return {step.start, step.start + step.time};
  Nanos done = step.end;
  for (std::uint32_t index = steps.first_work; index < steps.end_work; ++index) {
    const TracedWork& work = program.trace.work[index];
    const Nanos queued = work.call == no_index ? -1 : program.trace.calls[work.call].start;
    if (queued >= step.start && queued < step.end) done = std::max(done, work.end);
  }
  return {done - step.time, done};
}

/// A thread's outermost operators and its calls, with the waits cut out of them.
std::vector<LaneSpan> host_spans(const Program& program, std::uint32_t thread, Interval window) {
  const Timeline& trace = program.trace;
  const auto shows = [&](const auto& one) {
    return one.thread == thread && one.end > window.start && one.start < window.end;
  };
  // Each edge opens or closes a reason for one of these, of which the first that is open is drawn.
  constexpr std::array<Activity, 3> ranked = {Activity::waiting, Activity::loading, Activity::launching};
  std::vector<std::tuple<Nanos, std::size_t, int>> edges;
  const auto add = [&](const auto& one, std::size_t rank) {
    edges.emplace_back(one.start, rank, 1);
    edges.emplace_back(one.end, rank, -1);
  };
  for (const TracedOperator& op : trace.operators) {
    if (!shows(op)) continue;
    const OperatorType& type = trace.type_of(op);
    if (starts_with(type.name, "enumerate(DataLoader)")) add(op, 1);
    if (!type.annotation) add(op, 2);
  }
  for (const Call& call : trace.calls) {
    if (!shows(call)) continue;
    const bool held = program.kind_of(call) == CallKind::launch && call.duration() > 20 * program.pace.call;
    const bool copies = program.kind_of(call) == CallKind::copy && call.work != no_index &&
                        trace.work[call.work].start < call.end;
    add(call,
        program.kind_of(call) == CallKind::wait || trace.type_of(call).blocking || held || copies ? 0 : 2);
  }
  std::sort(edges.begin(), edges.end());
  LaneBuilder lane(window);
  std::array<int, ranked.size()> open{};
  Nanos from = 0;
  for (const auto& [time, rank, change] : edges) {
    const std::size_t top = open[0] > 0 ? 0 : open[1] > 0 ? 1 : 2;
    if (open[top] > 0) lane.add(from, time, ranked[top]);
    from = time;
    open[rank] += change;
  }
  return lane.spans();
}

/// The fullest few, in the order in which they came.
void add_fullest(std::vector<Lane> lanes, std::size_t most, std::vector<Lane>& all) {
  std::vector<std::pair<Seconds, std::size_t>> order;
  for (const Lane& lane : lanes) {
    order.emplace_back(Seconds(0), order.size());
    for (const LaneSpan& span : lane.spans) order.back().first += span.time;
  }
  std::sort(order.rbegin(), order.rend());
  order.resize(std::min(order.size(), most));
  std::sort(order.begin(), order.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  for (const auto& [time, index] : order) {
    if (time > Seconds(0)) all.push_back(std::move(lanes[index]));
  }
}

}  // namespace

std::vector<TimeShare> step_shares(const Program& program, Seconds step, Seconds busy) {
  const Timeline& trace = program.trace;
  const std::uint32_t device = busiest_device(trace);
  WorkSorter sorter(program);
  std::map<Activity, Nanos> times;
  Nanos all = 0;
  Nanos reach = 0;
  Nanos working_reach = 0;
  Nanos working = 0;
  for (std::uint32_t index = program.steps.first_work; index < program.steps.end_work; ++index) {
    const TracedWork& work = trace.work[index];
    if (trace.type_of(work).device != device || !program.steps.holds_work(trace, index)) continue;
    all += std::max<Nanos>(0, work.end - std::max(work.start, reach));
    reach = std::max(reach, work.end);
    if (trace.type_of(work).communicates) continue;
    const Nanos added = std::max<Nanos>(0, work.end - std::max(work.start, working_reach));
    working_reach = std::max(working_reach, work.end);
    times[sorter.activity(index)] += added;
    working += added;
  }
  times[Activity::communication] = all - working;
  std::vector<TimeShare> shares;
  busy = std::min(busy, step);
  for (const auto& [activity, time] : times) {
    if (time > 0)
      shares.push_back({std::string(name_of(activity)), busy * (to_seconds(time) / to_seconds(all))});
  }
  if (step > busy) shares.push_back({std::string(name_of(Activity::idle)), step - busy});
  return shares;
}

std::vector<Seconds> group_times_in_step(const Program& program) {
  const Timeline& trace = program.trace;
  struct Times {
    Nanos steady = 0;
    Nanos all = 0;
  };
  std::vector<Times> by_kind(program.operators.kinds.size());
  std::vector<Times> by_type(trace.work_types.size());
  for (std::uint32_t index = 0; index < trace.work.size(); ++index) {
    const OperatorRun* run = program.operators.run_of(index);
    Times& times = run != nullptr ? by_kind[run->kind] : by_type[trace.work[index].type];
    times.all += trace.work[index].duration();
    if (program.steps.holds_work(trace, index)) times.steady += trace.work[index].duration();
  }
  std::vector<Seconds> found;
  found.reserve(program.groups.size());
  for (const Group& group : program.groups) {
    const Times& times = group.kind != no_index ? by_kind[group.kind] : by_type[group.type];
    const double share = to_seconds(times.steady) / to_seconds(std::max<Nanos>(1, times.all));
    found.push_back(to_seconds(group.total) * share / static_cast<double>(program.steps.steady_count));
  }
  return found;
}

std::vector<Lane> step_timeline(const Program& program) {
  constexpr std::size_t most_threads = 3;
  constexpr std::size_t most_queue_lanes = 6;
  const Timeline& trace = program.trace;
  const Interval window = median_step(program);
  std::vector<Lane> lanes;
  std::size_t tried = 0;
  for (std::uint32_t thread = 0; thread < trace.threads.size() && tried < most_threads; ++thread) {
    if (!program.steps.drives[thread]) continue;
    ++tried;
    Lane lane{std::nullopt, trace.threads[thread].id, host_spans(program, thread, window)};
    if (!lane.spans.empty()) lanes.push_back(std::move(lane));
  }
  WorkSorter sorter(program);
  std::map<std::size_t, LaneBuilder> builders;
  for (std::uint32_t index = 0; index < trace.work.size() && trace.work[index].start < window.end; ++index) {
    const TracedWork& work = trace.work[index];
    if (work.end <= window.start) continue;
    const std::size_t queue = work.queue;
    builders.try_emplace(queue, window)
        .first->second.add(work.start, work.end, sorter.activity(index), sorter.group(index));
  }
  std::vector<Lane> queues;
  for (const auto& [index, builder] : builders) {
    if (index >= trace.queues.size()) continue;
    const TracedQueue& queue = trace.queues[index];
    queues.push_back(
        {trace.facts.devices[queue.device].ordinal, static_cast<int>(queue.id), builder.spans()});
  }
  add_fullest(std::move(queues), most_queue_lanes, lanes);
  return lanes;
}

}  // namespace headroom::program

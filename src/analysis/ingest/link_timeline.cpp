#include "analysis/ingest/link_timeline.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace headroom {
namespace {

/// Correlation ids, each with the index of its call, in order.
using CallsById = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

/// Of two that start together, the one that encloses the other comes first.
template <class Timed>
bool starts_earlier(const Timed& a, const Timed& b) {
  return a.start != b.start ? a.start < b.start : a.end > b.end;
}

template <class Item, class Less>
void sort_unless_sorted(std::vector<Item>& list, Less less) {
  if (!std::is_sorted(list.begin(), list.end(), less)) std::sort(list.begin(), list.end(), less);
}

bool in_window(Nanos time, const TraceFacts& facts) {
  return time >= to_nanos(facts.window_start) && time <= to_nanos(facts.window_end);
}

template <class Timed>
void keep_window_sorted(std::vector<Timed>& list, const TraceFacts& facts) {
  const auto outside = [&](const Timed& one) { return !in_window(one.start, facts); };
  list.erase(std::remove_if(list.begin(), list.end(), outside), list.end());
  sort_unless_sorted(list, [](const Timed& a, const Timed& b) { return starts_earlier(a, b); });
}

/// Keeps only the listed work, in that order, and the waits within it. It moves the work in place, since
/// a second copy of a long trace may not fit.
void arrange_work(Timeline& trace, const std::vector<std::uint32_t>& order) {
  std::vector<std::uint32_t> places(trace.work.size(), no_index);
  for (std::uint32_t place = 0; place < order.size(); ++place) places[order[place]] = place;
  std::vector<QueueWait> waits;
  for (const QueueWait& wait : trace.waits) {
    const QueueWait moved{places[wait.work], places[wait.after]};
    if (moved.work != no_index && moved.after < moved.work) waits.push_back(moved);
  }
  std::sort(waits.begin(), waits.end());
  waits.erase(std::unique(waits.begin(), waits.end()), waits.end());
  trace.waits = std::move(waits);
  for (std::uint32_t index = 0; index < places.size(); ++index) {
    for (std::uint32_t place = 0; (place = places[index]) != index && place != no_index;) {
      std::swap(trace.work[index], trace.work[place]);
      std::swap(places[index], places[place]);
    }
  }
  trace.work.resize(order.size());
}

CallsById fold_nested_calls(Timeline& trace) {
  CallsById ids;
  ids.reserve(trace.calls.size());
  std::vector<std::uint32_t> latest(trace.threads.size(), no_index);
  std::uint32_t kept = 0;
  for (std::size_t index = 0; index < trace.calls.size(); ++index) {
    const Call call = trace.calls[index];
    std::uint32_t& outer = latest[call.thread];
    if (outer == no_index || call.start >= trace.calls[outer].end) {
      outer = kept++;
      trace.calls[outer] = call;
      trace.calls[outer].work = no_index;
    }
    if (call.work != no_index) ids.emplace_back(call.work, outer);
  }
  trace.calls.resize(kept);
  if (!std::is_sorted(ids.begin(), ids.end())) std::sort(ids.begin(), ids.end());
  return ids;
}

void find_calls(Timeline& trace, const CallsById& ids) {
  auto found = ids.begin();
  for (TracedWork& work : trace.work) {
    // The next id is nearly always the one wanted.
    if (found != ids.end() && found->first != work.call) ++found;
    if (found == ids.end() || found->first != work.call) {
      found = std::lower_bound(ids.begin(), ids.end(), CallsById::value_type(work.call, 0));
    }
    work.call = found != ids.end() && found->first == work.call ? found->second : no_index;
  }
}

/// A device's clock is mapped onto the host's with an error of microseconds, which can put an effect
/// before its cause.
void order_work_causally(Timeline& trace) {
  std::vector<std::uint32_t> order;
  order.reserve(trace.work.size());
  for (std::uint32_t index = 0; index < trace.work.size(); ++index) {
    TracedWork& work = trace.work[index];
    if (in_window(work.start, trace.facts)) order.push_back(index);
    const Nanos early = work.call == no_index ? 0 : trace.calls[work.call].start - work.start;
    if (early <= 0) continue;
    work.start += early;
    work.end += early;
  }
  sort_unless_sorted(
      order, [&](std::uint32_t a, std::uint32_t b) { return starts_earlier(trace.work[a], trace.work[b]); });
  arrange_work(trace, order);
  constexpr Nanos clock_error = 2000;
  std::vector<TracedWork*> latest(most_queues, nullptr);
  for (TracedWork& work : trace.work) {
    TracedWork*& before = latest[work.queue];
    if (before != nullptr && before->end > work.start && before->end - work.start < clock_error)
      before->end = work.start;
    before = &work;
  }
}

void list_queues(Timeline& trace) {
  for (const TracedWork& work : trace.work) {
    while (trace.queues.size() <= work.queue)
      trace.add_queue({0, static_cast<std::uint32_t>(trace.queues.size())});
    trace.queues[work.queue].device = trace.type_of(work).device;
  }
}

/// CUDA's runtime creates a context inside whichever call first needs one.
void mark_start_ups(Timeline& trace) {
  std::map<std::uint32_t, std::uint32_t> start_up_types;
  for (const TracedSpan& span : trace.spans) {
    const std::uint32_t index = span.kind == SpanKind::context ? trace.call_during(span) : no_index;
    if (index == no_index || trace.type_of(trace.calls[index]).kind == CallKind::start_up) continue;
    Call& call = trace.calls[index];
    const auto [type, added] =
        start_up_types.try_emplace(call.type, static_cast<std::uint32_t>(trace.call_types.size()));
    if (added) trace.call_types.push_back({CallKind::start_up, trace.type_of(call).name});
    call.type = type->second;
  }
}

/// Within a device, cudaMemcpy returns as soon as the copy is queued.
void unblock_device_copies(Timeline& trace) {
  std::map<std::uint32_t, std::uint32_t> queued_types;
  for (Call& call : trace.calls) {
    if (call.work == no_index || !trace.type_of(call).blocking) continue;
    const TracedWork& work = trace.work[call.work];
    if (trace.type_of(work).kind != WorkKind::d2d || trace.device_of(work).api != Api::cuda ||
        work.end <= call.end)
      continue;
    const auto [type, added] =
        queued_types.try_emplace(call.type, static_cast<std::uint32_t>(trace.call_types.size()));
    if (added) trace.call_types.push_back({trace.type_of(call).kind, trace.type_of(call).name});
    call.type = type->second;
  }
}

/// Follows one process's queues and events in the order of its calls.
class EventFollower {
 public:
  explicit EventFollower(Timeline& trace) : trace_(trace) {}

  void use(const EventUse& use) {
    Queue& queue = queues_[use.queue];
    std::vector<std::uint32_t>& covered = events_[use.event];
    if (use.waits) {
      queue.awaited.insert(queue.awaited.end(), covered.begin(), covered.end());
      return;
    }
    // A queue with no work since it waited passes those waits on. One that never works must not pile them up.
    constexpr std::size_t most_passed_on = 64;
    const auto passed_on = static_cast<std::ptrdiff_t>(std::min(queue.awaited.size(), most_passed_on));
    covered.assign(queue.awaited.end() - passed_on, queue.awaited.end());
    if (queue.last_work != no_index) covered.push_back(queue.last_work);
    std::sort(covered.begin(), covered.end());
    covered.erase(std::unique(covered.begin(), covered.end()), covered.end());
  }

  void queue_work(std::uint32_t index) {
    const TracedWork& work = trace_.work[index];
    Queue& queue = queues_[trace_.queues[work.queue].id];
    for (const std::uint32_t after : queue.awaited) {
      if (trace_.work[after].queue != work.queue) trace_.waits.push_back({index, after});
    }
    queue.awaited.clear();
    queue.last_work = index;
  }

 private:
  struct Queue {
    std::uint32_t last_work = no_index;
    std::vector<std::uint32_t> awaited;  ///< By its next work.
  };

  Timeline& trace_;
  std::unordered_map<std::uint32_t, Queue> queues_;
  std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> events_;
};

}  // namespace

void add_queue_waits(Timeline& trace, std::size_t first_work, std::vector<EventUse> uses) {
  if (std::none_of(uses.begin(), uses.end(), [](const EventUse& use) { return use.waits; })) return;
  std::stable_sort(uses.begin(), uses.end(),
                   [](const EventUse& a, const EventUse& b) { return a.before < b.before; });
  std::vector<std::uint32_t> order(trace.work.size() - first_work);
  std::iota(order.begin(), order.end(), static_cast<std::uint32_t>(first_work));
  // All the work of one graph has the same id.
  sort_unless_sorted(order, [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(trace.work[a].call, trace.work[a].start) <
           std::pair(trace.work[b].call, trace.work[b].start);
  });
  EventFollower follower(trace);
  auto next = uses.begin();
  for (const std::uint32_t index : order) {
    const std::uint32_t correlation = trace.work[index].call;
    if (correlation == no_index) break;
    for (; next != uses.end() && next->before <= correlation; ++next) follower.use(*next);
    follower.queue_work(index);
  }
}

void link_timeline(Timeline& trace) {
  keep_window_sorted(trace.calls, trace.facts);
  keep_window_sorted(trace.spans, trace.facts);
  find_calls(trace, fold_nested_calls(trace));
  order_work_causally(trace);
  list_queues(trace);
  for (std::size_t index = trace.work.size(); index-- > 0;) {
    const std::uint32_t call = trace.work[index].call;
    if (call != no_index) trace.calls[call].work = static_cast<std::uint32_t>(index);
  }
  unblock_device_copies(trace);
  mark_start_ups(trace);
}

}  // namespace headroom

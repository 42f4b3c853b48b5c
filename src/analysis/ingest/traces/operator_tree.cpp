#include "analysis/ingest/traces/operator_tree.hpp"

#include <utility>

namespace headroom {
namespace {

/// The operators that have not ended, on each thread.
class OpenOperators {
 public:
  explicit OpenOperators(const Timeline& trace) : trace_(trace), open_(trace.threads.size()) {}

  std::uint32_t innermost(std::uint32_t thread, Nanos time) {
    std::vector<std::uint32_t>& open = open_[thread];
    while (!open.empty() && trace_.operators[open.back()].end <= time) open.pop_back();
    return open.empty() ? no_index : open.back();
  }
  /// Whatever walks from an operator to its root must stay quick, so the deepest become siblings.
  void open(std::uint32_t index) {
    constexpr std::size_t deepest = 256;
    std::vector<std::uint32_t>& stack = open_[trace_.operators[index].thread];
    if (stack.size() < deepest) stack.push_back(index);
  }

 private:
  const Timeline& trace_;
  std::vector<std::vector<std::uint32_t>> open_;
};

void list_operators(Timeline& trace, const std::vector<LooseOperator>& loose, PythonStacks& stacks) {
  OpenOperators open(trace);
  // Operators that need no gradient share the number of the next that does, so the latest counts.
  std::unordered_map<std::uint64_t, std::uint32_t> by_sequence;
  trace.operators.reserve(loose.size());
  stacks.rewind();
  for (const LooseOperator& one : loose) {
    const auto index = static_cast<std::uint32_t>(trace.operators.size());
    TracedOperator nested{
        one.start, one.end, one.type, one.thread, open.innermost(one.thread, one.start), one.links.source};
    if (nested.source == no_index) nested.source = stacks.source_at(one.thread, one.start);
    if (nested.parent != no_index) {
      const TracedOperator& parent = trace.operators[nested.parent];
      nested.forward = parent.forward;
      nested.backward = parent.backward;
      if (nested.source == no_index) nested.source = parent.source;
    }
    nested.backward = nested.backward || one.links.backward_node;
    const std::uint64_t sequence =
        static_cast<std::uint64_t>(trace.threads[one.thread].process) << 32 | one.links.sequence;
    if (one.links.sequence != no_index && !one.links.backward_node) {
      by_sequence[sequence] = index;
    } else if (const auto found = by_sequence.find(sequence); found != by_sequence.end()) {
      nested.forward = found->second;
    }
    if (nested.forward != no_index && trace.operators[nested.forward].source != no_index)
      nested.source = trace.operators[nested.forward].source;
    trace.operators.push_back(nested);
    open.open(index);
  }
}

/// The profiler's own link is surer than two clocks are. But some releases put another number in its place,
/// and some number a thread differently in calls and in operators.
void follow_operator_ids(Timeline& trace, const std::vector<LooseOperator>& loose) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> by_id;
  for (std::uint32_t index = 0; index < loose.size(); ++index) {
    if (loose[index].links.id != no_index) by_id.emplace_back(loose[index].links.id, index);
  }
  if (!std::is_sorted(by_id.begin(), by_id.end())) std::sort(by_id.begin(), by_id.end());
  std::vector<bool> has_operators(trace.threads.size());
  for (const LooseOperator& one : loose) has_operators[one.thread] = true;
  for (Call& call : trace.calls) {
    const std::uint32_t id = std::exchange(call.op, no_index);
    // Several traces joined into one repeat their ids.
    constexpr Nanos clock_error = 100'000;
    const auto after = std::partition_point(by_id.begin(), by_id.end(), [&](const auto& entry) {
      return entry.first != id ? entry.first < id : loose[entry.second].start <= call.end + clock_error;
    });
    if (after == by_id.begin() || std::prev(after)->first != id) continue;
    const std::uint32_t index = std::prev(after)->second;
    const LooseOperator& named = loose[index];
    const bool other_number = id == call.work || (named.thread != call.thread && has_operators[call.thread]);
    if (other_number || call.start > named.end + clock_error) continue;
    call.op = index;
    call.thread = named.thread;
  }
}

void enclose_other_calls(Timeline& trace) {
  const auto earlier = [](const Call& a, const Call& b) {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  };
  if (!std::is_sorted(trace.calls.begin(), trace.calls.end(), earlier))
    std::sort(trace.calls.begin(), trace.calls.end(), earlier);
  OpenOperators open(trace);
  std::uint32_t next = 0;
  for (Call& call : trace.calls) {
    for (; next < trace.operators.size() && trace.operators[next].start <= call.start; ++next) {
      open.innermost(trace.operators[next].thread, trace.operators[next].start);
      open.open(next);
    }
    if (call.op == no_index) call.op = open.innermost(call.thread, call.start);
  }
}

}  // namespace

void nest_operators(Timeline& trace, std::vector<LooseOperator> loose, PythonStacks& stacks) {
  // Old traces count whole microseconds, so an operator and its child often have the same times.
  const auto earlier = [](const LooseOperator& a, const LooseOperator& b) {
    if (a.start != b.start) return a.start < b.start;
    return a.end != b.end ? a.end > b.end : a.links.id < b.links.id;
  };
  if (!std::is_sorted(loose.begin(), loose.end(), earlier))
    std::stable_sort(loose.begin(), loose.end(), earlier);
  list_operators(trace, loose, stacks);
  follow_operator_ids(trace, loose);
  enclose_other_calls(trace);
}

void place_calls(Timeline& trace, PythonStacks& stacks) {
  stacks.rewind();
  for (Call& call : trace.calls) {
    const TracedOperator* made_by = call.op == no_index ? nullptr : &trace.operators[call.op];
    const std::uint32_t inherited = made_by == nullptr ? no_index : made_by->source;
    const bool in_backward = made_by != nullptr && made_by->backward && inherited != no_index;
    const std::uint32_t own = in_backward ? no_index : stacks.source_at(call.thread, call.start);
    if (call.source == no_index) call.source = own != no_index ? own : inherited;
    if (made_by != nullptr && inherited == no_index) trace.operators[call.op].source = call.source;
  }
  trace.sources = stacks.take_sources();
}

}  // namespace headroom

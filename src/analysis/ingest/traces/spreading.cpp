#include "analysis/ingest/traces/spreading.hpp"

#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace headroom {
namespace {

using Indices = std::vector<std::uint32_t>;

constexpr double least_matched_share = 0.85;

std::uint64_t mixed_key(std::uint64_t hash, std::uint64_t more) {
  return ((hash ^ (hash >> 29U)) + more + 1) * 0x9e3779b97f4a7c15;
}

/// Types belong to one process, so like calls are of one process too.
std::uint64_t call_key(const Timeline& trace, const Call& call) {
  if (call.work == no_index) return mixed_key(0, call.type);
  const TracedWork& work = trace.work[call.work];
  return mixed_key(mixed_key(mixed_key(0, call.type), work.type), work.amount);
}

/// One process's calls that queue work or wait for it, which come in the same order in every step.
struct CallSequence {
  Indices calls;
  std::vector<std::uint64_t> keys;

  void add(const Timeline& trace, std::uint32_t first, std::uint32_t end, int process) {
    for (std::uint32_t index = first; index < end; ++index) {
      const Call& call = trace.calls[index];
      if (trace.threads[call.thread].process != process) continue;
      if (call.work == no_index && trace.type_of(call).kind != CallKind::wait) continue;
      calls.push_back(index);
      keys.push_back(call_key(trace, call));
    }
  }
};

/// Calls in a row, each with the learned one that it is like.
using MatchedRun = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

/// The longest windows come first, and a call that matches nothing lies between each two.
CallSequence learned_calls(const Timeline& trace, int process) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> windows;
  for (const TracedSpan& span : trace.spans) {
    if (span.kind == SpanKind::learning && trace.threads[span.thread].process == process)
      windows.emplace_back(trace.first_call_from(span.start), trace.first_call_from(span.end));
  }
  std::stable_sort(windows.begin(), windows.end(),
                   [](const auto& a, const auto& b) { return a.second - a.first > b.second - b.first; });
  CallSequence learned;
  for (const auto& [first, end] : windows) {
    learned.add(trace, first, end, process);
    learned.calls.push_back(no_index);
    learned.keys.push_back(0);
  }
  return learned;
}

/// A model's layers have the same kernels, and the longest match tells them apart.
std::vector<MatchedRun> longest_matches(const CallSequence& wanted, const CallSequence& learned) {
  constexpr std::size_t most_tries = 256;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> places;
  for (std::size_t place = 0; place < learned.keys.size(); ++place) {
    std::vector<std::size_t>& of_key = places[learned.keys[place]];
    if (of_key.size() < most_tries) of_key.push_back(place);
  }
  std::vector<MatchedRun> runs;
  for (std::size_t next = 0; next < wanted.keys.size();) {
    std::size_t best = 0;
    std::size_t longest = 0;
    for (const std::size_t place : places[wanted.keys[next]]) {
      std::size_t length = 0;
      while (next + length < wanted.keys.size() && learned.calls[place + length] != no_index &&
             wanted.keys[next + length] == learned.keys[place + length])
        ++length;
      if (length > longest) std::tie(best, longest) = std::pair(place, length);
    }
    if (longest > 0) runs.emplace_back();
    for (std::size_t step = 0; step < longest; ++step)
      runs.back().emplace_back(wanted.calls[next + step], learned.calls[best + step]);
    next += std::max<std::size_t>(longest, 1);
  }
  return runs;
}

/// A kernel that stays on the device has one grid for every shape, so only its time shows another shape.
bool mostly_matched(const Timeline& trace, const CallSequence& wanted, const std::vector<MatchedRun>& runs) {
  constexpr Nanos jitter = 5000;
  const auto kernel_time = [&](std::uint32_t call) {
    const std::uint32_t work = trace.calls[call].work;
    return work != no_index && trace.type_of(trace.work[work]).kind == WorkKind::kernel
               ? trace.work[work].duration()
               : 0;
  };
  double all = 0;
  double matched = 0;
  for (const std::uint32_t call : wanted.calls) all += static_cast<double>(kernel_time(call));
  for (const MatchedRun& run : runs) {
    for (const auto& [call, like] : run) {
      if (std::abs(kernel_time(call) - kernel_time(like)) * 4 < kernel_time(like) + 4 * jitter)
        matched += static_cast<double>(kernel_time(call));
    }
  }
  return matched >= all * least_matched_share;
}

/// Maps a learned run's times onto those of its match, evenly between calls.
class TimeWarp {
 public:
  TimeWarp(const Timeline& trace, const MatchedRun& run) {
    const auto end_before = [&](std::uint32_t call) {
      return std::min(trace.calls[call - std::min(call, 1U)].end, trace.calls[call].start - 1);
    };
    add(end_before(run.front().second), end_before(run.front().first));
    for (const auto& [call, like] : run) {
      add(trace.calls[like].start, trace.calls[call].start);
      add(trace.calls[like].end, trace.calls[call].end);
    }
  }

  Nanos first() const { return knots_.front().first; }
  Nanos last() const { return knots_.back().first; }
  Nanos operator()(Nanos time) const {
    if (time <= first()) return knots_.front().second;
    if (time >= last()) return knots_.back().second;
    const auto after = std::lower_bound(knots_.begin(), knots_.end(), time,
                                        [](const auto& knot, Nanos moment) { return knot.first < moment; });
    const auto& [from, to] = *std::prev(after);
    const double share = static_cast<double>(time - from) / static_cast<double>(after->first - from);
    return to + static_cast<Nanos>(share * static_cast<double>(after->second - to));
  }

 private:
  void add(Nanos from, Nanos to) {
    if (knots_.empty() || (from > last() && to >= knots_.back().second)) knots_.emplace_back(from, to);
  }

  std::vector<std::pair<Nanos, Nanos>> knots_;
};

/// The first `learned` operators are in order, and the copies go after them.
void copy_operators(Timeline& trace, const MatchedRun& run, std::uint32_t learned) {
  const TimeWarp warp(trace, run);
  const auto first_from = [&](Nanos time) {
    const auto found = std::partition_point(trace.operators.begin(), trace.operators.begin() + learned,
                                            [&](const TracedOperator& op) { return op.start < time; });
    return static_cast<std::uint32_t>(found - trace.operators.begin());
  };
  const int process = trace.threads[trace.calls[run.front().first].thread].process;
  std::map<std::uint32_t, std::uint32_t> copies;
  for (std::uint32_t op = first_from(warp.first()), end = first_from(warp.last()); op < end; ++op) {
    if (trace.threads[trace.operators[op].thread].process == process) copies[op];
  }
  for (const auto& match : run) {
    for (std::uint32_t op = trace.calls[match.second].op; op != no_index; op = trace.operators[op].parent)
      copies[op];
  }
  const auto copy_of = [&](std::uint32_t op, std::uint32_t otherwise) {
    const auto found = copies.find(op);
    return found == copies.end() ? otherwise : found->second;
  };
  for (auto& [op, place] : copies) {
    TracedOperator copy = trace.operators[op];
    copy.start = warp(copy.start);
    copy.end = warp(copy.end);
    copy.parent = copy_of(copy.parent, no_index);
    copy.forward = copy_of(copy.forward, copy.forward);
    place = static_cast<std::uint32_t>(trace.operators.size());
    trace.operators.push_back(copy);
  }
  for (const auto& [call, like] : run) {
    trace.calls[call].op = copy_of(trace.calls[like].op, no_index);
    trace.calls[call].source = trace.calls[like].source;
  }
}

}  // namespace

void spread_operators(Timeline& trace, std::uint32_t first_call, std::uint32_t end_call) {
  std::set<int> processes;
  for (const TracedSpan& span : trace.spans) {
    if (span.kind == SpanKind::learning) processes.insert(trace.threads[span.thread].process);
  }
  const auto learned = static_cast<std::uint32_t>(trace.operators.size());
  for (const int process : processes) {
    CallSequence wanted;
    wanted.add(trace, first_call, end_call, process);
    const auto has_operator = [&](std::uint32_t call) { return trace.calls[call].op != no_index; };
    if (std::any_of(wanted.calls.begin(), wanted.calls.end(), has_operator)) continue;
    const std::vector<MatchedRun> runs = longest_matches(wanted, learned_calls(trace, process));
    if (!mostly_matched(trace, wanted, runs)) continue;
    for (const MatchedRun& run : runs) copy_operators(trace, run, learned);
  }
  trace.sort_operators();
}

void spread_sources(Timeline& trace) {
  if (trace.sources.empty()) return;
  // By a call and the one before it on its thread; and by the call alone, where that has only one source.
  std::unordered_map<std::uint64_t, std::uint32_t> by_pair;
  std::unordered_map<std::uint64_t, std::uint32_t> by_call;
  const auto each_call = [&](auto visit) {
    std::vector<std::uint64_t> before(trace.threads.size());
    for (Call& call : trace.calls) {
      const std::uint64_t key = call_key(trace, call);
      visit(call, key, mixed_key(std::exchange(before[call.thread], key), key));
    }
  };
  each_call([&](const Call& call, std::uint64_t key, std::uint64_t pair) {
    if (call.source == no_index) return;
    by_pair[pair] = call.source;
    std::uint32_t& only = by_call.try_emplace(key, call.source).first->second;
    if (only != call.source) only = no_index;
  });
  each_call([&](Call& call, std::uint64_t key, std::uint64_t pair) {
    if (call.source != no_index) return;
    if (const auto found = by_pair.find(pair); found != by_pair.end()) {
      call.source = found->second;
    } else if (const auto alone = by_call.find(key); alone != by_call.end()) {
      call.source = alone->second;
    }
    if (call.op != no_index && trace.operators[call.op].source == no_index)
      trace.operators[call.op].source = call.source;
  });
}

}  // namespace headroom

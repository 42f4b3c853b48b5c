#include "analysis/judge/program/operators.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/model/statistics.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/operators/operators.hpp"

namespace headroom::program {
namespace {

/// Pieces of work that belong together, as indices in `Timeline::work`.
using Pieces = std::vector<std::uint32_t>;

/// A kernel may start while the one before it in its queue still runs, and then waits for it.
std::vector<Nanos> own_starts(const Timeline& trace) {
  std::vector<Nanos> starts;
  starts.reserve(trace.work.size());
  std::vector<Nanos> busy_until(trace.queues.size() + 1, std::numeric_limits<Nanos>::min());
  for (const TracedWork& work : trace.work) {
    Nanos& reach = busy_until[std::min<std::size_t>(work.queue, trace.queues.size())];
    starts.push_back(reach < work.end ? std::max(work.start, reach) : work.start);
    reach = std::max(reach, work.end);
  }
  return starts;
}

/// The operator whose arguments make up for those that an old trace lacks.
std::uint32_t neighbour_of(const Timeline& trace, std::uint32_t index, NeighbourNeeded needed) {
  constexpr std::size_t farthest = 64;
  const TracedOperator& op = trace.operators[index];
  if (needed == NeighbourNeeded::parent && op.parent != no_index) return trace.operators[op.parent].type;
  if (needed != NeighbourNeeded::consumer) return no_index;
  for (std::size_t next = index + 1; next < std::min(trace.operators.size(), index + farthest); ++next) {
    const TracedOperator& later = trace.operators[next];
    if (later.thread == op.thread && later.start >= op.end &&
        may_consume(trace.type_of(later), trace.type_of(op)))
      return later.type;
  }
  return no_index;
}

/// The kernels' names do not say whether a thread takes 4 elements or 8. It is 4 if the kernels that are too
/// large for the cache would otherwise outrun the memory.
double thread_elements(const Timeline& trace, const std::vector<DeviceProfile>& devices) {
  if (trace.facts.recording.rocm) return 4;
  std::vector<Seconds> floors;
  for (const WorkType& type : trace.work_types) {
    const DeviceSpec& spec = devices[type.device].spec;
    const auto work =
        contains(type.name, "vectorized_") ? count_operator({nullptr, {&type}, nullptr, 8}) : std::nullopt;
    const bool large =
        work && spec.peak && work->bytes() > last_level_cache(spec).value_or(mebibytes(64)) * 2;
    floors.push_back(large ? work->bytes() / *spec.peak : Seconds(0));
  }
  Seconds spare;
  for (const TracedWork& work : trace.work) {
    if (floors[work.type] > Seconds(0)) spare += to_seconds(work.duration()) * 1.25 - floors[work.type];
  }
  return spare < Seconds(0) ? 4 : 8;
}

class OperatorFinder {
 public:
  OperatorFinder(const Timeline& trace, const std::vector<DeviceProfile>& devices)
      : trace_(trace), starts_(own_starts(trace)), thread_elements_(thread_elements(trace, devices)) {
    found_.run_of_work.assign(trace.work.size(), no_index);
    for (const OperatorType& type : trace.operator_types) {
      families_.push_back(type.annotation ? std::nullopt : family_of(type.name));
      needs_.push_back(families_.back() ? neighbour_needed(type) : NeighbourNeeded::none);
    }
  }

  Operators find() && {
    const Pieces orphans = add_calls();
    find_typical_times();
    match_orphans(orphans);
    find_typical_times();
    put_in_order();
    return std::move(found_);
  }

 private:
  const WorkType& type_at(std::uint32_t work) const { return trace_.type_of(trace_.work[work]); }

  /// What the user states of a kernel wins over our count.
  bool is_candidate(const WorkType& type) const {
    const auto stated = [&](const KernelTraffic& traffic) {
      return traffic.stated() && contains(type.name, traffic.name);
    };
    if (type.kind != WorkKind::kernel) return type.kind == WorkKind::memset || type.kind == WorkKind::d2d;
    return !type.communicates &&
           std::none_of(trace_.facts.traffic.begin(), trace_.facts.traffic.end(), stated);
  }

  /// The operator around a graph's launch says nothing of the kernels in it.
  std::uint32_t launcher_of(const TracedWork& work) const {
    const std::uint32_t op = trace_.operator_of(work);
    if (op == no_index || trace_.type_of(trace_.calls[work.call]).kind == CallKind::graph) return no_index;
    return trace_.type_of(trace_.operators[op]).annotation ? no_index : op;
  }

  /// Gives the kernels that have no operator.
  Pieces add_calls() {
    Pieces orphans;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> by_operator;
    std::vector<bool> candidates;
    for (const WorkType& type : trace_.work_types) candidates.push_back(is_candidate(type));
    for (std::uint32_t index = 0; index < trace_.work.size(); ++index) {
      if (!candidates[trace_.work[index].type]) continue;
      const std::uint32_t op = launcher_of(trace_.work[index]);
      if (op != no_index && families_[trace_.operators[op].type]) {
        by_operator.emplace_back(op, index);
      } else if (type_at(index).kind == WorkKind::kernel) {
        op == no_index ? orphans.push_back(index) : add_call(op, {index});
      }
    }
    std::sort(by_operator.begin(), by_operator.end());
    Pieces pieces;
    for (std::size_t at = 0; at < by_operator.size(); ++at) {
      pieces.push_back(by_operator[at].second);
      if (at + 1 < by_operator.size() && by_operator[at + 1].first == by_operator[at].first) continue;
      add_call(by_operator[at].first, pieces);
      pieces.clear();
    }
    return orphans;
  }

  /// `no_index` where the judge knows as much without one: a bare copy, or a kernel that reveals nothing.
  std::uint32_t add_kind(std::uint32_t type, std::uint32_t neighbour,
                         const std::vector<std::uint32_t>& parts) {
    OperatorCall call;
    call.type = type == no_index ? nullptr : &trace_.operator_types[type];
    call.neighbour = neighbour == no_index ? nullptr : &trace_.operator_types[neighbour];
    call.thread_elements = thread_elements_;
    for (const std::uint32_t part : parts) {
      if (trace_.work_types[part].kind == WorkKind::kernel) call.kernels.push_back(&trace_.work_types[part]);
    }
    OperatorKind kind = {type, parts, type == no_index ? std::nullopt : families_[type],
                         count_operator(call)};
    if (!kind.work && (call.type == nullptr || call.kernels.empty())) return no_index;
    if (!kind.family)
      kind.family = kind.work ? kind.work->family : kernel_traits(call.kernels[0]->name).family;
    found_.kinds.push_back(std::move(kind));
    return static_cast<std::uint32_t>(found_.kinds.size() - 1);
  }

  void add_call(std::uint32_t op, const Pieces& pieces) {
    const std::uint32_t type = op == no_index ? no_index : trace_.operators[op].type;
    const std::uint32_t neighbour = op == no_index ? no_index : neighbour_of(trace_, op, needs_[type]);
    std::vector<std::uint32_t> parts;
    for (const std::uint32_t piece : pieces) parts.push_back(trace_.work[piece].type);
    const auto [entry, added] = known_.try_emplace({type, neighbour, parts});
    if (added) entry->second = add_kind(type, neighbour, parts);
    if (added && entry->second != no_index) {
      const auto shorter = [&](std::uint32_t a, std::uint32_t b) {
        return trace_.work[a].duration() < trace_.work[b].duration();
      };
      found_.kinds.back().main_part =
          trace_.work[*std::max_element(pieces.begin(), pieces.end(), shorter)].type;
    }
    if (entry->second != no_index) add_run(entry->second, op, pieces);
  }

  Nanos time_of(const Pieces& pieces) const {
    Nanos time = 0;
    Nanos reach = std::numeric_limits<Nanos>::min();
    for (const std::uint32_t piece : pieces) {
      time += std::max<Nanos>(0, trace_.work[piece].end - std::max(starts_[piece], reach));
      reach = std::max(reach, trace_.work[piece].end);
    }
    return time;
  }

  void add_run(std::uint32_t kind, std::uint32_t op, const Pieces& pieces) {
    for (const std::uint32_t piece : pieces) {
      found_.run_of_work[piece] = static_cast<std::uint32_t>(found_.runs.size());
      found_.kinds[kind].total += trace_.work[piece].duration();
    }
    found_.kinds[kind].count += 1;
    found_.runs.push_back({kind, op, pieces.front(), time_of(pieces)});
  }

  /// For each run, whether a kernel of another shared the device with it for over a tenth of a piece's time.
  std::vector<bool> shared_runs() const {
    std::vector<bool> shared(found_.runs.size());
    std::vector<std::uint32_t> longest_running(trace_.facts.devices.size(), no_index);
    for (std::uint32_t index = 0; index < trace_.work.size(); ++index) {
      if (type_at(index).kind != WorkKind::kernel) continue;
      const TracedWork& work = trace_.work[index];
      std::uint32_t& other = longest_running[type_at(index).device];
      if (other != no_index && trace_.work[other].queue != work.queue &&
          found_.run_of_work[other] != found_.run_of_work[index]) {
        const Nanos both = std::min(trace_.work[other].end, work.end) - work.start;
        for (const std::uint32_t piece : {index, other}) {
          if (found_.run_of_work[piece] != no_index && both * 10 > trace_.work[piece].duration())
            shared[found_.run_of_work[piece]] = true;
        }
      }
      if (other == no_index || work.end > trace_.work[other].end) other = index;
    }
    return shared;
  }

  /// For the kinds that have none yet, so that a matched kernel never moves the time it was matched by.
  void find_typical_times() {
    const std::vector<bool> shared = shared_runs();
    std::vector<std::array<std::vector<double>, 2>> times(found_.kinds.size());
    for (std::size_t run = timed_runs_; run < found_.runs.size(); ++run)
      times[found_.runs[run].kind][shared[run] ? 1 : 0].push_back(static_cast<double>(found_.runs[run].time));
    for (std::size_t index = timed_kinds_; index < found_.kinds.size(); ++index) {
      OperatorKind& kind = found_.kinds[index];
      kind.alone = !times[index][0].empty();
      kind.typical = static_cast<Nanos>(median(times[index][kind.alone ? 0 : 1]));
    }
    timed_runs_ = found_.runs.size();
    timed_kinds_ = found_.kinds.size();
  }

  /// A kind, by its kernels alone.
  struct Pattern {
    std::uint32_t kind = 0;
    std::vector<std::uint32_t> kernels;
    std::set<std::uint32_t> follows;  ///< The kinds that were seen to run just before it.
  };

  /// ROCm records a grid with the launch, so a kernel without one has none.
  bool same_kernel(std::uint32_t known, std::uint32_t orphan) const {
    const WorkType& type = trace_.work_types[orphan];
    const WorkType& other = trace_.work_types[known];
    return known == orphan || (type.grid[0] == 0 && type.device == other.device && type.name == other.name);
  }

  /// By the name of the first kernel.
  std::map<std::string_view, std::vector<Pattern>> known_patterns() const {
    std::vector<Pattern> patterns(found_.kinds.size());
    std::uint32_t before = no_index;
    for (const std::uint32_t run : found_.run_of_work) {
      if (run == no_index) continue;
      if (before != no_index && before != run)
        patterns[found_.runs[run].kind].follows.insert(found_.runs[before].kind);
      before = run;
    }
    std::map<std::string_view, std::vector<Pattern>> by_name;
    for (std::uint32_t kind = 0; kind < patterns.size(); ++kind) {
      Pattern& pattern = patterns[kind];
      pattern.kind = kind;
      for (const std::uint32_t part : found_.kinds[kind].parts) {
        if (trace_.work_types[part].kind == WorkKind::kernel) pattern.kernels.push_back(part);
      }
      if (!pattern.kernels.empty())
        by_name[trace_.work_types[pattern.kernels.front()].name].push_back(std::move(pattern));
    }
    return by_name;
  }

  /// Kernels with the names and grids of a known operator's are that operator, if they take as long too: a
  /// kernel that stays on the device has one grid for every shape. Of several, the order of calls decides.
  void match_orphans(const Pieces& orphans) {
    if (orphans.empty()) return;
    auto by_name = known_patterns();
    std::vector<std::optional<std::vector<const Pattern*>>> candidates(trace_.work_types.size());
    std::uint32_t last_kind = no_index;
    for (auto at = orphans.begin(); at != orphans.end();) {
      const std::uint32_t type = trace_.work[*at].type;
      if (!candidates[type]) {
        candidates[type].emplace();
        for (const Pattern& pattern : by_name[trace_.work_types[type].name]) {
          if (same_kernel(pattern.kernels.front(), type)) candidates[type]->push_back(&pattern);
        }
      }
      Pieces best = {*at};
      std::uint32_t best_kind = no_index;
      double least_miss = 2;
      for (const Pattern* pattern : *candidates[type]) {
        const auto length = static_cast<std::ptrdiff_t>(pattern->kernels.size());
        const auto same = [&](std::uint32_t known, std::uint32_t work) {
          return same_kernel(known, trace_.work[work].type);
        };
        if (orphans.end() - at < length ||
            !std::equal(pattern->kernels.begin(), pattern->kernels.end(), at, same))
          continue;
        constexpr double jitter = 5000;
        const Pieces pieces(at, at + length);
        const auto typical = static_cast<double>(found_.kinds[pattern->kind].typical);
        const double off = std::abs(static_cast<double>(time_of(pieces)) - typical) / (typical + jitter);
        const double miss = off + (pattern->follows.count(last_kind) != 0 ? 0 : 1);
        if (off < 0.25 && miss < least_miss)
          std::tie(least_miss, best, best_kind) = std::tuple(miss, pieces, pattern->kind);
      }
      best_kind == no_index ? add_call(no_index, best) : add_run(best_kind, no_index, best);
      last_kind = best_kind;
      at += static_cast<std::ptrdiff_t>(best.size());
    }
  }

  void put_in_order() {
    std::vector<OperatorRun> runs;
    runs.reserve(found_.runs.size());
    std::vector<std::uint32_t> moved_to(found_.runs.size(), no_index);
    for (std::uint32_t& run : found_.run_of_work) {
      if (run == no_index) continue;
      if (moved_to[run] == no_index) {
        moved_to[run] = static_cast<std::uint32_t>(runs.size());
        runs.push_back(found_.runs[run]);
      }
      run = moved_to[run];
    }
    found_.runs = std::move(runs);

    std::map<std::pair<std::uint32_t, std::uint32_t>, Nanos> by_source;
    std::vector<Nanos> most(found_.kinds.size(), -1);
    for (auto index = static_cast<std::uint32_t>(found_.runs.size()); index-- > 0;) {
      const OperatorRun& run = found_.runs[index];
      found_.kinds[run.kind].example = index;
      if (run.op == no_index || trace_.operators[run.op].source == no_index) continue;
      const Nanos time = by_source[{run.kind, trace_.operators[run.op].source}] += run.time;
      if (time < most[run.kind]) continue;
      most[run.kind] = time;
      found_.kinds[run.kind].source = trace_.operators[run.op].source;
    }
  }

  const Timeline& trace_;
  std::vector<Nanos> starts_;
  double thread_elements_;
  std::vector<std::optional<Family>> families_;  ///< These two are by the operators' types.
  std::vector<NeighbourNeeded> needs_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::vector<std::uint32_t>>, std::uint32_t> known_;
  std::size_t timed_runs_ = 0;
  std::size_t timed_kinds_ = 0;
  Operators found_;
};

}  // namespace

Operators find_operators(const Timeline& trace, const std::vector<DeviceProfile>& devices) {
  return trace.by_operators() ? OperatorFinder(trace, devices).find() : Operators();
}

}  // namespace headroom::program

#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "analysis/judge/program/groups.hpp"
#include "analysis/judge/program/migration.hpp"
#include "analysis/judge/program/steps.hpp"
#include "analysis/model/machine.hpp"
#include "analysis/model/observation.hpp"
#include "analysis/model/profile.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom::program {

/// The small fixed delays of this machine, from the trace itself where it shows them.
struct Pace {
  Nanos call = 0;     ///< In a call that queues work.
  Nanos latency = 0;  ///< From the start of that call to the start of its work, on an idle device.
  Nanos gap = 0;      ///< Between two pieces of work that were both queued in time.
  Nanos wake = 0;     ///< From the end of work to the return of the call that waits for it.
  Nanos tracing = 0;  ///< What recording one call costs.
  /// A pause between two calls that is shorter than this is the cost of making calls, not other work.
  Nanos dispatch = 0;
};

/// Times to be taken off a few of the calls.
class CallCuts {
 public:
  void add(std::uint32_t call, Nanos time) {
    if (call != no_index) cuts_[call] += time;
  }
  Nanos of(std::uint32_t call) const {
    if (cuts_.empty()) return 0;
    const auto found = cuts_.find(call);
    return found == cuts_.end() ? 0 : found->second;
  }

 private:
  std::unordered_map<std::uint32_t, Nanos> cuts_;
};

struct Interval {
  Nanos start = 0;
  Nanos end = 0;
};

struct Job;

/// A linked trace with what every rule needs worked out once. It refers to both arguments.
struct Program {
  /// The machine's devices are the trace's, in its order. The trace must hold work.
  Program(const Timeline& linked, const Machine& ran_on, const Job* of_job = nullptr);

  const Timeline& trace;
  const Machine& machine;
  Operators operators;
  Steps steps;
  std::vector<Group> groups;  ///< The weightiest first.
  /// For each call, the one after which its thread went on: its own last, or another's that it waited for.
  std::vector<std::uint32_t> follows;
  std::vector<bool> alone;   ///< For each piece of work: little else ran on its device meanwhile.
  const Job* job = nullptr;  ///< Where the trace is one of several ranks that were read.
  Migration paged_in;
  Migration paged_out;
  Pace pace;
  CallCuts tracing_within;  ///< The collector's longer jobs, by the call that they delayed.
  CallCuts tracing_before;
  std::vector<Nanos> profiling_before;  ///< By call, or empty: what a framework's profiler cost before it.
  Api api = Api::cuda;                  ///< The one that did most of the work.
  Nanos active = 0;                     ///< From the first work to the last.

  /// When the host was between a call and the one that it follows. The steady steps are played in a loop, so
  /// their first call's pause has a second part: the one after their last call.
  std::array<Interval, 2> pause_before(std::uint32_t call) const;
  /// What recording cost in that pause.
  Nanos recording_before(std::uint32_t call) const {
    return tracing_before.of(call) + (profiling_before.empty() ? 0 : profiling_before[call]);
  }
  /// Whether something that happened `count` times is in a loop: by that count, or as a part of most steps.
  bool recurs(std::size_t count, std::size_t fewest) const {
    return count >= fewest || (steps.repeat() && count * 2 >= steps.all.size());
  }
  /// The host's time between a call and the one that it follows, less the collector's.
  Nanos gap_before(std::uint32_t call) const;
  /// A call by its own name, with what a profiler's trace adds.
  Place place_of(std::uint32_t call) const;
  /// The pages that the host took back in that time.
  Migration::Times paged_out_before(std::uint32_t call) const;
  const TracedWork* work_of(const Call& call) const {
    return call.work == no_index ? nullptr : &trace.work[call.work];
  }
  CallKind kind_of(const Call& call) const { return trace.type_of(call).kind; }
  WorkKind kind_of(const TracedWork& work) const { return trace.type_of(work).kind; }
  bool crosses_link(const TracedWork& work) const {
    return kind_of(work) == WorkKind::h2d || kind_of(work) == WorkKind::d2h;
  }
  const DeviceProfile& ceilings_of(const TracedWork& work) const {
    return machine.devices[trace.type_of(work).device];
  }
  bool shares_host_memory(const TracedWork& work) const;
};

/// Gives the time that a copy or memset should take on the device. It looks up few sizes, so it is quick
/// enough to ask about every operation.
class IdealTimes {
 public:
  /// Without `host_memory`, each copy keeps its own kind.
  IdealTimes(const Program& program, std::optional<MemoryKind> host_memory)
      : program_(&program), host_memory_(host_memory) {}
  /// Never more than it did take, which is also the answer where the ceiling is not known.
  Nanos of(const TracedWork& work);

 private:
  const Program* program_;
  std::optional<MemoryKind> host_memory_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::optional<Seconds>> known_;
};

}  // namespace headroom::program

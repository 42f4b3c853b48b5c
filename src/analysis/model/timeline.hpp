#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model/product.hpp"
#include "analysis/model/traced_operators.hpp"
#include "headroom/operation.hpp"
#include "headroom/units.hpp"

// What a traced program did. The three long lists hold small plain records, with their names in tables,
// so that ten million operations fit in memory.
namespace headroom {

/// Time since the program started, or a length of time.
using Nanos = std::int64_t;
constexpr Seconds to_seconds(Nanos time) { return Seconds(static_cast<double>(time) * 1e-9); }
/// An estimate from a very slow ceiling can pass what the type holds, so it stops at thirty years.
constexpr Nanos to_nanos(Seconds time) {
  return static_cast<Nanos>(std::clamp(time.value(), -1e9, 1e9) * 1e9);
}

constexpr std::uint32_t no_index = std::numeric_limits<std::uint32_t>::max();

enum class Api { cuda, opencl };
constexpr EnumNames<2> enum_names(Api /*tag*/) { return {"cuda", "opencl"}; }

/// What the program is written in, which decides the terms of its fixes.
enum class Framework { native, python, cupy, pytorch };
constexpr EnumNames<4> enum_names(Framework /*tag*/) { return {"native", "python", "cupy", "pytorch"}; }

/// One device as one process saw it.
struct TracedDevice {
  Api api = Api::cuda;
  std::string name;
  std::string uuid;
  int process = 0;
  int compute_units = 0;
  bool shares_host_memory = false;
  int ordinal = 0;             ///< This and the rest come from a profiler's trace, and are 0 if it has none.
  int compute_capability = 0;  ///< 90 for 9.0.
  double memory_bytes = 0;
};

struct TracedThread {
  int process = 0;
  int id = 0;
};

/// A CUDA stream or an OpenCL command queue.
struct TracedQueue {
  std::uint32_t device = 0;
  std::uint32_t id = 0;  ///< CUPTI's number for a stream; OpenCL's queues count from 1 as they are created.
};
/// Any beyond this many share the last one's index.
constexpr std::size_t most_queues = std::size_t{1} << 16;

/// `other` has no ceiling to be judged against: a mapping, or a copy between two GPUs.
enum class WorkKind { kernel, h2d, d2h, d2d, memset, other };
constexpr EnumNames<6> enum_names(WorkKind /*tag*/) {
  return {"kernel", "h2d", "d2h", "d2d", "memset", "other"};
}

struct WorkType {
  WorkKind kind = WorkKind::kernel;
  std::string name;  ///< Demangled.
  std::uint32_t device = 0;
  std::uint32_t block = 0;  ///< Threads in a block; 0 where the driver chose.
  std::optional<MemoryKind> host_memory;
  bool returns_download = false;           ///< An upload of the very bytes that were just downloaded.
  std::array<std::uint32_t, 3> grid = {};  ///< In blocks. This and the rest are 0 where not known.
  std::uint32_t registers = 0;             ///< Of one thread.
  std::uint32_t shared_bytes = 0;          ///< Of one block.
  bool communicates = false;               ///< A kernel of NCCL, RCCL or their like.
  std::uint32_t collective = no_index;     ///< In `Timeline::collectives`, if the trace describes it.
};

/// One operation on a device.
struct TracedWork {
  Nanos start = 0;
  Nanos end = 0;
  std::uint64_t amount : 48;  ///< A copy's bytes, or a kernel's blocks.
  std::uint64_t queue : 16;   ///< In `Timeline::queues`.
  std::uint32_t type = 0;
  std::uint32_t call = no_index;  ///< The call that queued it; until `link_timeline`, a correlation id.

  TracedWork() : amount(0), queue(0) {}
  Nanos duration() const { return end - start; }
};
constexpr std::uint64_t largest_amount = (std::uint64_t{1} << 48) - 1;

/// The program made one piece of work wait for one on another queue. Both are indices in `Timeline::work`.
struct QueueWait {
  std::uint32_t work = 0;
  std::uint32_t after = 0;

  bool operator==(const QueueWait& other) const { return work == other.work && after == other.after; }
  bool operator<(const QueueWait& other) const {
    return work != other.work ? work < other.work : after < other.after;
  }
};

enum class CallKind { launch, graph, copy, wait, allocate, release, start_up, build, other };
constexpr EnumNames<9> enum_names(CallKind /*tag*/) {
  return {"launch", "graph", "copy", "wait", "allocate", "release", "start-up", "build", "other"};
}

struct CallType {
  CallKind kind = CallKind::other;
  std::string name;
  bool blocking = false;     ///< A copy that is meant to return only when it is done.
  std::uint32_t source = 0;  ///< For a build: a hash of what was built.
};

/// One API call on the host.
struct Call {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t type = 0;
  std::uint32_t thread = 0;
  std::uint32_t work = no_index;    ///< The first that it queued; until `link_timeline`, a correlation id.
  std::uint32_t op = no_index;      ///< The innermost operator that made it, in `Timeline::operators`.
  std::uint32_t source = no_index;  ///< In `Timeline::sources`.

  Nanos duration() const { return end - start; }
};

/// One run of an operator, or one annotation, on the host.
struct TracedOperator {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t type = 0;
  std::uint32_t thread = 0;
  std::uint32_t parent = no_index;   ///< The one that encloses it on its thread, which comes earlier.
  std::uint32_t source = no_index;   ///< In `Timeline::sources`. A backward one has its forward one's.
  std::uint32_t forward = no_index;  ///< In the backward pass: the operator whose gradient it works on.
  bool backward = false;             ///< It is, or is inside, a node of the autograd engine.

  Nanos duration() const { return end - start; }
};

/// A step as the program marked it on the host: "ProfilerStep#6".
struct StepMark {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t thread = 0;
  int number = 0;
};

enum class SpanKind {
  range,       ///< NVTX.
  tracing,     ///< The collector's own work, on one of the program's threads.
  context,     ///< The moment at which one was created.
  compile,     ///< The driver compiling PTX.
  load,        ///< The driver loading code on first use.
  busy_wait,   ///< A long wait; `amount` is the CPU time that it took, in nanoseconds.
  page_fault,  ///< A GPU stalled on managed memory.
  page_in,     ///< Pages moved to the GPU on demand; `amount` is their bytes.
  page_out,
  prefetch,  ///< Pages moved at the program's request.
  learning,  ///< Operators and lines of Python were being recorded, which slows the host.
};
constexpr EnumNames<11> enum_names(SpanKind /*tag*/) {
  return {"range",      "tracing", "context",  "compile",  "load",    "busy-wait",
          "page-fault", "page-in", "page-out", "prefetch", "learning"};
}

struct TracedSpan {
  Nanos start = 0;
  Nanos end = 0;
  std::uint64_t amount = 0;
  SpanKind kind = SpanKind::range;
  std::uint32_t thread = 0;
  std::uint32_t name = 0;  ///< Of a range, in `Timeline::range_names`.

  Nanos duration() const { return end - start; }
};

struct KernelCounts;
struct RecordedLaunch;

/// What hardware counters that were sampled during the run saw of one launch. Shares are of the units' peaks.
struct SampledUse {
  std::optional<Bytes> dram_read;  ///< A Jetson has no counters for its memory.
  std::optional<Bytes> dram_written;
  std::optional<Bytes> cache_bytes;  ///< Between the SMs and the L2 cache.
  std::optional<double> arithmetic;  ///< Of the busiest of the ordinary pipes.
  std::optional<double> tensor;
  std::optional<double> load_unit;
  std::optional<double> shared;  ///< The part of `load_unit` that shared memory takes.
  std::optional<double> passes;  ///< Through the load unit, for each of a warp's accesses.
  std::optional<double> warps;   ///< Of those that the SMs can hold.
};

/// What a fix would run in place of an operator, as it was timed after the program.
struct TimedReplacement {
  std::optional<model::Product> product;  ///< Without one, it is a plain pass over `bytes`.
  Bytes bytes;
  Seconds time;
};

/// All that one launch of a kernel moves, as the user stated it, as hardware counters read it, or as its
/// buffers bound it.
struct KernelTraffic {
  std::string name;  ///< Stated: part of the name. Otherwise all of it.
  Bytes bytes;
  Op op = Op::kernel;
  bool counted = false;
  double blocks = 0;  ///< Of the launch, unless it was stated.
  double block = 0;
  std::optional<double> dram_share;  ///< Of their peaks, from 0 to 1.
  std::optional<double> memory_share;
  std::optional<double> compute_share;
  /// Set where `bytes` is the size of its buffers. Those that it may both read and write count twice here.
  std::optional<Bytes> most_bytes;
  /// An OpenCL kernel's first launch and a later one that differs, until they have been counted.
  std::vector<std::shared_ptr<const RecordedLaunch>> launches = {};
  std::shared_ptr<const KernelCounts> counts = {};

  std::optional<SampledUse> sampled = std::nullopt;

  bool stated() const { return !sampled && !counted && !most_bytes; }
};

/// What is known of the run as a whole.
struct TraceFacts {
  std::vector<std::string> command;
  int exit_status = 0;
  std::string ending;          ///< How it ended, if that was early: "was killed by signal 11".
  bool cut_short = false;      ///< A process ended before its collector had written everything.
  bool records_waits = false;  ///< Waits between queues were looked for, so their absence means something.
  Seconds wall;
  Seconds cpu;
  Seconds window_start;  ///< The part that was traced.
  Seconds window_end;
  Framework framework = Framework::native;
  double dropped = 0;                 ///< Records that were lost.
  std::vector<std::string> problems;  ///< Why a collector could not attach.
  std::vector<std::string> notes;
  std::vector<TracedDevice> devices;
  std::vector<KernelTraffic> traffic;
  std::string no_counters;  ///< Why none were sampled, where that is known.
  std::vector<TimedReplacement> replacements;
  Recording recording;
};

struct Timeline {
  TraceFacts facts;
  std::vector<TracedThread> threads;
  std::vector<TracedQueue> queues;
  std::vector<WorkType> work_types;
  std::vector<CallType> call_types;
  std::vector<std::string> range_names;
  std::vector<TracedWork> work;  ///< These three are in order of their starts, after `link_timeline`.
  std::vector<Call> calls;
  std::vector<TracedSpan> spans;
  std::vector<QueueWait> waits;  ///< After `link_timeline`, sorted, and each names earlier work.

  // The rest is empty where it was not recorded.
  std::vector<OperatorType> operator_types;
  std::vector<TracedCollective> collectives;
  std::vector<TracedSource> sources;
  std::vector<TracedOperator> operators;  ///< In order of their starts. Annotations are also in `spans`.
  std::vector<StepMark> steps;            ///< In order. They are neither operators nor spans.
  /// For each thread, the sorted starts of the Python calls that were traced, each of which cost it time.
  std::vector<std::vector<Nanos>> python_calls;

  const WorkType& type_of(const TracedWork& one) const { return work_types[one.type]; }
  const CallType& type_of(const Call& call) const { return call_types[call.type]; }
  const TracedDevice& device_of(const TracedWork& one) const { return facts.devices[type_of(one).device]; }
  const OperatorType& type_of(const TracedOperator& one) const { return operator_types[one.type]; }
  /// The innermost operator behind the work, or `no_index`. It may be an annotation.
  std::uint32_t operator_of(const TracedWork& one) const {
    return one.call == no_index ? no_index : calls[one.call].op;
  }
  /// Where the user's code made a call, or null. It takes `no_index` too.
  const TracedSource* source_of_call(std::uint32_t call) const {
    return call < calls.size() && calls[call].source != no_index ? &sources[calls[call].source] : nullptr;
  }
  /// Headroom's own collectors recorded it, so it covers a whole process.
  bool is_own() const { return facts.recording.profiler == Profiler::none; }
  /// It is of a Python program on CUDA, of which a few steps were learned.
  bool was_learned() const { return is_own() && facts.recording.stacks; }
  /// Its work is judged operator by operator.
  bool by_operators() const { return !is_own() || was_learned() || !operators.empty(); }

  /// Gives its index.
  std::uint16_t add_queue(const TracedQueue& queue);
  /// Puts operators in the order of their starts, and keeps the indices that name them right.
  void sort_operators();
  /// The first call that starts at this time or later.
  std::uint32_t first_call_from(Nanos time) const;
  /// The first call of the span's thread that ends after the span starts, or `no_index`.
  std::uint32_t call_during_or_after(const TracedSpan& span) const;
  /// The call in which the span starts, or `no_index`.
  std::uint32_t call_during(const TracedSpan& span) const;
};

}  // namespace headroom

#pragma once

// Collects a profiler's events, in any order, into a timeline. It holds what the formats share: the tables
// of names, the check of times, and the links from work to calls to operators.

#include <map>
#include <string_view>
#include <unordered_map>

#include "analysis/ingest/link_timeline.hpp"
#include "analysis/ingest/traces/operator_tree.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom {

/// Calls, pieces of work, operators and Python calls together. A 30 GB trace has about half as many.
constexpr std::size_t most_trace_events = 200'000'000;

/// On the profiler's own clock. It may be nonsense: `TraceBuilder` drops what cannot be so.
struct Interval {
  Nanos start = 0;
  Nanos end = 0;
};

/// The sizes of a kernel's launch, which are 0 where unknown.
struct TracedShape {
  std::array<std::uint32_t, 3> grid = {};
  std::uint32_t block = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
};

struct WorkEvent {
  Interval time;
  WorkKind kind = WorkKind::kernel;
  std::string_view name;
  std::uint32_t device = 0;  ///< From `TraceBuilder::device`.
  std::uint32_t stream = 0;
  std::uint32_t correlation = no_index;
  double bytes = 0;
  std::optional<MemoryKind> host_memory;
  TracedShape launch;
  std::uint32_t collective = no_index;
};

struct CallEvent {
  Interval time;
  std::string_view name;
  std::uint32_t thread = 0;
  std::uint32_t correlation = no_index;
  std::uint32_t operator_id = no_index;  ///< The `OperatorLinks::id` that the profiler gave it.
  TracedShape launch;                    ///< ROCm describes a launch here, and not always on its kernel.
};

/// Kernels that wait for other GPUs: NCCL's, RCCL's, and those of the inference servers.
bool communicates(std::string_view kernel);

class TraceBuilder {
 public:
  TraceBuilder(Profiler profiler, std::string origin);
  /// To add operators and lines to a linked trace of Headroom's own, which `finish_own` gives back.
  explicit TraceBuilder(Timeline own);

  TraceFacts& facts() { return trace_.facts; }
  PythonStacks& stacks() { return stacks_; }

  // These give an index in the timeline's tables.
  std::uint32_t thread(std::int64_t process, std::int64_t id);
  std::uint32_t device(int process, int ordinal);
  std::uint32_t collective(TracedCollective described);
  /// `describe` gives the OperatorType, and is called only for a new key.
  template <class Describe>
  std::uint32_t operator_type(const std::string& key, Describe describe) {
    if (const auto found = operator_types_.find(key); found != operator_types_.end()) return found->second;
    return add_operator_type(key, describe());
  }

  void add_work(const WorkEvent& event);
  void add_call(const CallEvent& event);
  void add_operator(Interval time, std::uint32_t thread, std::uint32_t type, const OperatorLinks& links);
  /// Adds a step if the name is the mark of one.
  bool add_step(Interval time, std::uint32_t thread, std::string_view name);
  /// One that need not nest among the operators.
  void add_range(Interval time, std::uint32_t thread, std::string_view name);
  /// What CUPTI calls overhead, by its name. With `no_index`, it goes to the thread whose call it starts in.
  void add_overhead(Interval time, std::uint32_t thread, std::string_view name);
  void add_python_call(Interval time, std::uint32_t thread, std::string_view name);
  void add_event_use(const EventUse& use) { event_uses_.push_back(use); }

  /// Linked. If `events_lost`, it ends with the last work that was read. One with no work is an InputError
  /// that says how to record some.
  Timeline finish(bool events_lost);
  Timeline finish_own();

 private:
  /// Counts the event, and says whether its times can be true.
  bool admit(Interval time);
  std::uint32_t add_operator_type(const std::string& key, OperatorType type);
  std::uint32_t range_name(std::string_view name);
  void set_window(bool events_lost);
  void keep_launches_of_unknown_name();
  void take_shapes_from_launches();
  void list_annotations();
  void find_threads_of_overheads();

  std::string origin_;
  Timeline trace_;
  PythonStacks stacks_;
  std::vector<LooseOperator> operators_;
  std::vector<Call> other_calls_;  ///< Of functions that are not known to matter.
  std::vector<std::pair<std::uint32_t, TracedShape>> launches_;  ///< By correlation id.
  std::vector<EventUse> event_uses_;
  std::size_t events_ = 0;
  double total_time_ = 0;

  std::string key_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> threads_;
  std::map<std::pair<int, int>, std::uint32_t> devices_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint16_t> queues_;
  std::unordered_map<std::string, std::uint32_t> work_types_;
  std::unordered_map<std::string, std::uint32_t> call_types_;
  std::unordered_map<std::string, std::uint32_t> operator_types_;
  std::unordered_map<std::string, std::uint32_t> collectives_;
  std::unordered_map<std::string, std::uint32_t> range_names_;
  enum class CallUse : std::uint8_t { kept, if_it_has_work, grid_in_threads };
  std::vector<CallUse> call_uses_;  ///< For each call type.
};

}  // namespace headroom

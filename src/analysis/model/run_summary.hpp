#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headroom/names.hpp"
#include "headroom/units.hpp"

namespace headroom {

enum class Slice { kernels, copies, start_up, allocation, calls, host };
constexpr EnumNames<6> enum_names(Slice /*tag*/) {
  return {"kernels", "copies", "start-up", "allocation", "API calls", "host"};
}

/// One slice of a traced program's wall time. The slices do not overlap.
struct TimeShare {
  std::string name;  ///< A Slice's.
  Seconds time;
};

/// Like operations of a traced program. Group `i` is judged by verdict `i`.
struct OperationGroup {
  std::string label;
  double count = 0;
  Seconds total;
  std::optional<Seconds> in_step = std::nullopt;  ///< Its time in one steady step.
  std::string kernel = {};  ///< Where it has no operator: its kernel's name, whatever its size.
};

/// What a device or, from `launching` on, a host thread is at during a step.
enum class Activity {
  products,
  attention,
  elementwise,
  reductions,
  other_kernels,
  copies,
  communication,
  idle,
  launching,
  loading,
  waiting
};
constexpr EnumNames<11> enum_names(Activity /*tag*/) {
  return {"products and convolutions",
          "attention",
          "elementwise",
          "norms and reductions",
          "other kernels",
          "copies",
          "communication",
          "idle",
          "host in operators",
          "host in the DataLoader",
          "host waiting"};
}

struct LaneSpan {
  Seconds start;  ///< From the start of the step.
  Seconds time = {};
  Activity activity = Activity::other_kernels;
  std::optional<int> group = std::nullopt;  ///< In `RunSummary::groups`.
};

/// A device's queue, or with no device a host thread.
struct Lane {
  std::optional<int> device;
  int id = 0;
  std::vector<LaneSpan> spans;
};

/// One steady step of one rank, as traced. The three parts add up to the step.
struct RankTimes {
  int rank = 0;
  std::string file;
  Seconds step;
  Seconds working;
  Seconds idle;
  Seconds communicating;  ///< With nothing else running. It includes waiting for other ranks.
  bool judged = false;    ///< The rest of the answer is on this rank's trace.
};

/// What `run` adds to its verdicts.
struct RunSummary {
  std::vector<std::string> command;
  int exit_status = 0;
  Seconds wall;
  Seconds cpu;
  Seconds avoidable;
  std::vector<TimeShare> time_shares;
  std::vector<OperationGroup> groups;
  Seconds cpu_avoidable;  ///< CPU time spent spinning, which costs no wall time.
  Seconds tracing;        ///< The part of `wall` that tracing itself is estimated to have cost.
  double operations = 0;
  double dropped = 0;                  ///< Records that were lost.
  std::optional<double> judged_share;  ///< Of the device's time; the first release does not say.

  // Only where there are steps. Times are those of one steady step, without the cost of recording it.
  std::optional<double> steps;
  std::optional<Seconds> step;
  std::optional<Seconds> traced_step;  ///< With the profiler.
  std::optional<Seconds> step_busy;    ///< While the device works.
  std::optional<Seconds> step_after;   ///< With all the fixes.
  std::optional<double> peak_share;    ///< Of the arithmetic peak in the type that does most after the fixes.
  std::optional<double> peak_share_after;
  std::optional<Seconds> before_steps;  ///< These two only where the trace covers a whole process.
  std::optional<Seconds> after_steps;
  std::string outlook;                 ///< In words: the step with all the fixes, and what then holds it.
  std::vector<TimeShare> step_shares;  ///< By Activity. They add up to `step`.
  std::vector<Lane> timeline;          ///< Of one step, as traced.
  std::vector<RankTimes> ranks;        ///< Only where several were read.
};

}  // namespace headroom

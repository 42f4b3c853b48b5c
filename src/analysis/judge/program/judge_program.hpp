#pragma once

// The judge's answer on a whole timeline.

#include <optional>
#include <vector>

#include "analysis/judge/program/groups.hpp"
#include "analysis/judge/program/steps.hpp"
#include "analysis/model/machine.hpp"
#include "analysis/model/run_summary.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom {

namespace program {
struct Job;
}

/// It refers to the timeline and the machine.
struct ProgramJudgement {
  const Timeline& trace;
  const Machine& machine;
  RunSummary run;  ///< Without its groups' labels, which are words.
  bool partial = false;
  std::vector<program::Group> groups;    ///< The costliest first.
  std::vector<model::Finding> findings;  ///< The largest saving first.
  Api api = Api::cuda;                   ///< The one that did most of the work.
  Seconds busy;                          ///< While the device ran kernels or copies.
  bool mostly_idle = false;
  Seconds device_time;  ///< The own times together of all the operations that the answer is about.
  program::Operators operators;
  double healthy_share = 0;               ///< Of that: judged, and at its limit.
  Seconds unjudged_kernels;               ///< Zero where it is too little to matter.
  std::optional<std::size_t> slow_group;  ///< The costliest that is under its ceiling by enough to matter.

  const program::Job* job = nullptr;
  std::vector<Seconds> group_steps;  ///< Each group's time in one steady step, if there are steps.
  program::Steps steps;
  Holder held_by = Holder::kernels;  ///< The step, once all the fixes are made.
  Seconds busy_after;
  /// Of a step: the device had work queued, but ran nothing that was recorded.
  Seconds stalled;
  std::optional<DataType> arithmetic;  ///< What the run's shares of the peak are of.
};

/// Says how much of a linked trace's time was avoidable, and how. The machine's devices are the trace's.
ProgramJudgement judge_program(const Timeline& trace, const Machine& machine,
                               const program::Job* job = nullptr);

}  // namespace headroom

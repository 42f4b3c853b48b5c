// The step that a program repeats, and the run of steady ones that stands for it.
#pragma once

#include <vector>

#include "analysis/model/timeline.hpp"

namespace headroom::program {

/// How the steps were found. `none` leaves the trace to be judged as a whole run, and `whole` takes a
/// framework's trace in which nothing repeats as one step.
enum class StepGrounds { none, marks, ranges, repetition, whole };

struct TracedStep {
  Nanos start = 0;  ///< On the host, which may run far ahead of the device.
  Nanos end = 0;
  Nanos time = 0;  ///< From when the step before was done, on both host and device, to when this one was.
  std::size_t work = 0;
  Nanos working = 0;  ///< That work's times together.
  std::uint32_t last_work = 0;
  bool disturbed = false;     ///< By learning.
  std::size_t described = 0;  ///< The part of `work` that has an operator.
};

struct Steps {
  StepGrounds grounds = StepGrounds::none;
  std::string range;  ///< The name of the annotations, where those mark the steps.
  std::vector<TracedStep> all;
  std::size_t first_steady = 0;
  std::size_t steady_count = 0;
  /// The steady steps' calls, and the span of `Timeline::work` that holds what they queued.
  std::uint32_t first_call = 0;
  std::uint32_t end_call = 0;
  std::uint32_t first_work = 0;
  std::uint32_t end_work = 0;
  Nanos last_call_end = 0;
  /// For each thread, whether it queues work. The others, such as watchdogs, hold no step up.
  std::vector<bool> drives;

  bool found() const { return grounds != StepGrounds::none; }
  /// What happens once in a step is then known to be in a loop.
  bool repeat() const { return found() && grounds != StepGrounds::whole; }
  Nanos steady_start() const { return all[first_steady].start; }
  Nanos steady_end() const { return all[first_steady + steady_count - 1].end; }
  bool holds_call(std::uint32_t call) const { return call >= first_call && call < end_call; }
  /// Work whose launch was not recorded belongs to the steps that it ran among.
  bool holds_work(const Timeline& trace, std::uint32_t work) const {
    const std::uint32_t call = trace.work[work].call;
    return work >= first_work && work < end_work && (call == no_index || holds_call(call));
  }
};

/// By the profiler's marks, else by annotations that name a step, else by the repetition of the work. One of
/// Headroom's own traces gets them only if it was learned, and is otherwise judged as a
/// whole.
Steps find_steps(const Timeline& trace);

/// The loop in one of Headroom's own traces, which cover a whole process. Its steady steps are undisturbed by
/// learning, unless only the learned ones have operators and `with_operators` is set.
Steps find_loop(const Timeline& trace, bool with_operators);

}  // namespace headroom::program

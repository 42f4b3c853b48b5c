#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/trace.hpp"
#include "app/measure.hpp"

namespace headroom {

struct RunOptions {
  std::vector<std::string> command;
  TraceJudging judging;
  std::optional<Seconds> delay;
  std::optional<Seconds> duration;
  std::optional<std::size_t> steps;
  bool counters = false;  ///< From a second run.
  bool no_counters = false;
  std::vector<std::string> predict;  ///< The devices to predict the run for.
  std::string trace_file;            ///< Where to save the trace, if anywhere.
  MeasureOptions measuring;          ///< The hooks for ceilings that have to be measured afterwards.
  std::function<void(const std::string&)> on_step;
  std::function<void(const std::string&)> on_wait;  ///< Gets the names of what the program left running.
};

/// Runs a program under the collectors, judges what it did, and gives its exit status. `report` is called
/// once: at the end, or with `steps` while the program still runs. Bad options are an InputError before it
/// starts.
int run_program(const RunOptions& options, const std::function<void(Answer)>& report);

}  // namespace headroom

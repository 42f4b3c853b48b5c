// Runs a program under the collectors, and keeps sight of the processes that it starts.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model/timeline.hpp"

namespace headroom {

struct RecordingOptions {
  std::vector<std::string> command;
  Seconds delay;  ///< The window to trace, from the program's start.
  std::optional<Seconds> duration;
  bool counters = true;
  /// Once this many steady steps are done, recording ends and `on_steps` gets the trace, while the program
  /// runs on.
  std::optional<std::size_t> steps;
  std::function<void(Timeline)> on_steps;
  /// Told once, with their names, if processes that the program left running keep us waiting.
  std::function<void(const std::string&)> on_wait;
};

struct RecordedRun {
  int exit_status = 0;
  /// Linked. Where sight of a process was lost, `TraceFacts::problems` says so. Empty if `on_steps` had it.
  std::optional<Timeline> trace;
};

RecordedRun record_program(const RecordingOptions& options);

}  // namespace headroom

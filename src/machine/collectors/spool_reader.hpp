#pragma once

#include <string>
#include <vector>

#include "analysis/model/counter_sample.hpp"
#include "machine/collectors/call_sites.hpp"
#include "machine/collectors/spool_format.hpp"

namespace headroom {

/// Files in which a Python process left the operators and lines of a few steps.
struct LearnedFiles {
  std::string start_of_names;
  int process = 0;
  Nanos epoch = 0;  ///< The start of 1970, on the trace's clock.
};

/// A trace, with what can be added to it only once all the spools are read.
struct Spooled {
  Timeline trace;
  Callers callers;
  std::vector<LearnedFiles> learned;
  std::vector<OperatorType> library_types;
  std::vector<TracedOperator> library_calls;
  std::vector<CounterSample> samples;
  std::optional<Nanos> gave_way;  ///< When the program's own profiler took over.
};

/// Gathers what the collectors left in their spools, with times counted from `origin` on the clock of
/// `spool::now`. Of the facts it fills those that the collectors know. `link_timeline` comes next.
Spooled read_spools(const std::vector<std::string>& paths, Nanos origin);

struct SpoolProgress {
  std::uint64_t records = 0;
  bool writer_is_running = false;
  bool holds_records = false;  ///< A process that is running has more to write.
};

/// Of spools that may still be growing. It reads only their headers.
SpoolProgress progress_of(const std::vector<std::string>& paths);

void tell_collectors(const std::vector<std::string>& paths, spool::Wish wish);

/// A C++ symbol as its programmer would write it; any other name as it is.
std::string demangled(const std::string& symbol);

}  // namespace headroom

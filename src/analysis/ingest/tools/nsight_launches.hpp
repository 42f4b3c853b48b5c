#pragma once

// Nsight Compute's output, as pasted or as `run --counters` gets it: the metrics of each launch.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ingest/tools/lines.hpp"

namespace headroom::importers {

enum class Counter {
  duration,
  dram,
  memory,
  compute,
  l1,
  l2,
  waves,
  grid,
  block,
  sms,
  rate,
  bytes,
  bytes_read,
  bytes_written,
  sectors_read,
  sectors_written,
  store_efficiency
};

/// One profiled launch. Its views point into the lines.
struct Launch {
  std::size_t line = 0;
  std::string_view name;
  std::optional<int> device;
  std::string_view capability;
  std::map<Counter, double> metrics;  ///< In base units, with shares from 0 to 1.

  std::optional<double> get(Counter metric) const {
    const auto found = metrics.find(metric);
    return found == metrics.end() ? std::nullopt : std::optional(found->second);
  }
  double duration() const { return get(Counter::duration).value_or(0); }
  /// From and to main memory. Without counters there, it is what L2 exchanged with the host's memory.
  std::optional<double> bytes_read() const;
  std::optional<double> bytes_written() const;
  double total() const { return duration(); }
};

struct Launches {
  std::vector<Launch> all;
  std::string_view cut_line;  ///< A row that was left out as incomplete.
};

/// From the text or the CSV of any version, the raw page's CSV included.
Launches read_launches(const Lines& lines);

/// The value for ncu's --metrics, from the output of `ncu --query-metrics`: those that every chip in it has.
/// Where that lists none, they are the names that most chips have.
std::string metrics_to_ask(std::string_view listed);

}  // namespace headroom::importers

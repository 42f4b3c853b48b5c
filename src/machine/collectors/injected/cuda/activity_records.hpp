#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "analysis/ingest/traces/api_calls.hpp"
#include "machine/collectors/injected/cuda/cupti_library.hpp"
#include "machine/collectors/injected/spool_writer.hpp"

namespace headroom::spool {

/// By callback id.
using ApiFunctions = std::vector<std::optional<ApiFunction>>;

/// Turns CUPTI's activity records into ours. One thread at a time may use it.
class ActivityRecords {
 public:
  ActivityRecords(Writer& writer, const Cupti& cupti);

  const ApiFunctions& runtime_functions() const { return runtime_; }
  const ApiFunctions& driver_functions() const { return driver_; }
  void translate(const CUpti_Activity& activity);

  // Any thread may use these.
  Nanos host_time(std::uint64_t cupti_time) const { return static_cast<Nanos>(cupti_time) + clock_offset_; }
  /// It changes when a kernel or a grid runs for the first time.
  std::uint32_t newest_kernel() const { return newest_kernel_; }
  /// Recording ends on purpose, so work that is unfinished now is no loss.
  void cut_off() { cut_off_ = true; }

 private:
  /// Queries in a row that found the work unfinished.
  struct Polling {
    Nanos start = 0;
    Nanos end = 0;
    Nanos count = 0;
  };

  template <class Activity>
  void write_work(const Activity& activity, WorkKind kind, Record record);
  void kernel(const CUpti_Activity& activity);
  void copy(const CUpti_Activity& activity);
  void call(const CUpti_ActivityAPI& api, const ApiFunctions& functions);
  bool ends_polling(const CUpti_ActivityAPI& api, Record& record);
  void marker(const CUpti_Activity& activity);
  void overhead(const CUpti_Activity& activity);
  void migration(const CUpti_Activity& activity);
  void device(const CUpti_Activity& activity);

  Writer& writer_;
  Nanos clock_offset_ = 0;
  std::atomic<std::uint32_t> newest_kernel_{0};
  std::atomic<bool> cut_off_{false};
  ApiFunctions runtime_;
  ApiFunctions driver_;
  std::map<std::uint32_t, Record> open_ranges_;
  std::map<std::uint32_t, Polling> polling_;
};

}  // namespace headroom::spool

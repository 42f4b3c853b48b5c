#pragma once

// Watches a program's calls until nothing new comes. It has Python record operators and lines for a few
// steps, and in any other program notes the callers of each kind of call.

#include <mutex>
#include <unordered_set>

#include "analysis/ingest/traces/api_calls.hpp"
#include "machine/collectors/injected/cuda/cupti_library.hpp"
#include "machine/collectors/injected/cuda/python_learning.hpp"
#include "machine/collectors/injected/launch_repeats.hpp"

namespace headroom::spool {

/// Any thread may use it.
class LaunchWatch {
 public:
  explicit LaunchWatch(Writer& writer);

  /// As a call begins. Gives whether it launches a kernel and grid for the first time.
  bool on_call(const CUpti_CallbackData& call, const ApiFunction& function);
  /// Now and then, with `ActivityRecords::newest_kernel`. Gives whether calls should still be shown to it.
  bool tick(std::uint32_t newest_kernel);

 private:
  void steer(bool recording);
  void write_callers(std::uint32_t correlation);

  Writer& writer_;
  PythonLearning python_;
  const bool native_;
  std::mutex mutex_;
  LaunchRepeats repeats_;
  std::unordered_set<std::uint64_t> placed_;
  std::atomic<bool> watching_{true};
  Nanos opened_ = 0;
  Nanos last_launch_ = 0;
  std::uint32_t newest_kernel_ = 0;
  int wakings_ = 0;
};

}  // namespace headroom::spool

#pragma once

// Decides when hardware counters are sampled. A sample costs three times its own length of a CPU, so they
// come in bursts: when a new kernel runs, and at ever longer intervals after that.

#include <condition_variable>
#include <mutex>
#include <thread>

#include "machine/collectors/injected/cuda/activity_records.hpp"
#include "machine/collectors/injected/cuda/pm_sampling.hpp"

namespace headroom::spool {

/// Any thread may use it. If sampling fails, it says why and does nothing more.
class CounterBursts {
 public:
  CounterBursts(Writer& writer, const Cupti& cupti, const ActivityRecords& records)
      : writer_(writer), cupti_(cupti), records_(records) {}

  /// The first device that is named is the one that is sampled.
  void open(std::uint32_t device);
  /// Before a launch. A novel one is held for a moment, until sampling has begun.
  void on_launch(bool novel);
  /// After the program has waited for the device.
  void on_wait() { idle_ = true; }
  /// Launches are no longer shown to it, so the device may be at work at any time.
  void lose_sight(bool lost) { blind_ = lost; }
  /// Writes what was sampled.
  void finish();

 private:
  void run();
  void burst(PmSampling& sampling, std::unique_lock<std::mutex>& lock, Nanos least);
  void decode(PmSampling& sampling);
  void finish_before_cupti();

  Writer& writer_;
  const Cupti& cupti_;
  const ActivityRecords& records_;
  std::once_flag opened_;
  std::once_flag joined_;
  std::thread thread_;
  std::uint32_t device_ = 0;
  bool has_decoded_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  enum class Phase { absent, opening, waiting, sampling, decoding };
  Phase phase_ = Phase::absent;
  bool finishing_ = false;
  Nanos novel_at_ = 0;  ///< 0 once a burst has covered it.
  Nanos spent_on_novel_ = 0;
  std::atomic<bool> idle_{true};
  std::atomic<bool> launched_{false};  ///< Since the last burst.
  std::atomic<bool> blind_{false};
};

}  // namespace headroom::spool

#pragma once

// One GPU's hardware counters, through CUPTI's PM sampling.

#include <functional>
#include <memory>
#include <stdexcept>

#include "analysis/model/counter_sample.hpp"
#include "machine/collectors/injected/cuda/cupti_library.hpp"

namespace headroom::spool {

/// Its text completes "No counters were sampled: ".
struct SamplingError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr Nanos sample_interval = 40'000;
/// If more than this many are left undecoded, the buffer may overflow, which ends sampling for good.
constexpr Nanos samples_held = 4096;

/// One thread at a time may use it. All of its functions may throw SamplingError.
class PmSampling {
 public:
  using Taker = std::function<void(std::uint64_t start, std::uint64_t end, const CounterValues&)>;

  PmSampling() = default;
  PmSampling(const PmSampling&) = delete;
  PmSampling& operator=(const PmSampling&) = delete;
  virtual ~PmSampling() = default;

  virtual void start() = 0;
  virtual void stop() = 0;
  /// Gives the samples, on CUPTI's clock. It cannot start again before that.
  virtual void decode(const Taker& take) = 0;
};

std::unique_ptr<PmSampling> open_pm_sampling(const Cupti& cupti, std::uint32_t device);

/// For each of `Sampled`, the metric that this chip reads together with the others; empty where it has none.
/// It needs no GPU.
std::array<std::string, sampled_counters> metrics_of_chip(const Cupti& cupti, const char* chip);

}  // namespace headroom::spool

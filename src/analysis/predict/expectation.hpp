#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "analysis/model/observation.hpp"
#include "analysis/model/profile.hpp"
#include "analysis/model/workload.hpp"
#include "analysis/predict/attainable.hpp"
#include "headroom/verdict.hpp"

namespace headroom {

/// What an expected time rests on.
enum class Grounds {
  results,
  yardstick,  ///< One of Headroom's own kernels, timed beside the user's.
  class_share,
  class_of_machine,
  fixed_cost_unmeasured,
  small_sizes,
  much_smaller_sizes,
  cache_or_memory,
  measured_arithmetic,
  arithmetic_peak,
  product_calibrated,  ///< The model of a product, corrected by shapes that were timed on this device.
  product_fitted,      ///< The same, with constants fitted to this model of card.
  product_of_class,
  product_roofline,
  operator_model,
  links_fitted,  ///< The model of a collective, fitted to cards with the same generation of link.
  links_of_class,
  instruction_rate,  ///< Counted arithmetic of other kinds than adding and multiplying floats.
};

/// The parts of the time that a device needs for an operation.
struct Expectation {
  TimeRange fixed;  ///< What it would take at no size at all.
  TimeRange work;   ///< The rest: moving the bytes, the arithmetic, or starting a launch's blocks.
  Basis basis = Basis::estimated;
  Grounds grounds = Grounds::results;
  PeakShare share;        ///< With `class_share`.
  std::string yardstick;  ///< With `yardstick`: the kernel's name.
  bool from_cache = false;
  bool bound_by_arithmetic = false;
  bool with_quantising = false;  ///< The likeliest time is an FP8 layer's, which quantises its input first.
  std::optional<Seconds> likeliest;  ///< Where a model knows better than the middle of the range.

  TimeRange total() const { return fixed + work; }
  Seconds typical() const {
    return likeliest ? std::clamp(*likeliest, total().low, total().high) : total().middle();
  }
  ExpectedTime time() const { return {total().low, total().high, basis, typical()}; }
  bool mostly_fixed() const { return fixed.middle() >= (work.low + work.high) / 2; }
};

/// So few bytes that no GPU's bandwidth matters.
constexpr Bytes weightless_anywhere = kibibytes(64);

bool fits_cache(Bytes bytes, const DeviceSpec& spec);

/// The least share of its arithmetic peak that tuned code reaches.
constexpr double tuned_arithmetic_share = 0.7;

struct ArithmeticPeak : ComputePeak {
  Precision precision;                  ///< Some types exist only on tensor cores.
  std::optional<DataType> accumulator;  ///< Only where another one would give another peak.
};

/// The device's peak for a type of number; failing that, its measured rate. Without `accumulate`, the
/// fastest.
std::optional<ArithmeticPeak> compute_peak(Precision precision, const DeviceProfile& device,
                                           std::optional<DataType> accumulate = std::nullopt);

/// A number of bytes at which neither the fixed cost nor the cache matters, as far as the device's
/// results reach. A rate that comes with no size is judged there.
Bytes large_enough(Op op, const DeviceProfile& device);

/// The roofline: the slower of the traffic, which `expected` gives, and the operation's FLOPs sets the time.
std::optional<Expectation> with_arithmetic(std::optional<Expectation> expected, const model::Stream& stream,
                                           Timing timing, const DeviceProfile& device);

/// How a workload is run and timed.
struct Conditions {
  Timing timing = Timing::unknown;
  bool cold_cache = false;
  bool repeated = false;  ///< By Headroom itself, so that whatever fits the cache is in it.
  bool kernel_alone =
      false;  ///< A profiler timed the one kernel, and none of what a framework runs before it.
};

std::optional<Expectation> predict(const model::Stream& stream, const Conditions& how,
                                   const DeviceProfile& device);
std::optional<Expectation> predict(const model::Transfer& transfer, const Conditions& how,
                                   const DeviceProfile& device);
std::optional<Expectation> predict(const model::Launch& launch, const Conditions& how,
                                   const DeviceProfile& device);

/// What the vendor's library takes at this very shape, however badly that suits the device.
std::optional<Expectation> predict(const model::Product& product, const Conditions& how,
                                   const DeviceProfile& device);

/// What a good runtime takes over one token, if the model fits. model_step.hpp tells whether it does.
std::optional<Expectation> predict(const model::ModelStep& step, const Conditions& how,
                                   const DeviceProfile& device);

/// What a tuned kernel takes for the same tensors, in the layout that suits it.
std::optional<Expectation> predict(const model::Operator& work, const Conditions& how,
                                   const DeviceProfile& device);

/// What NCCL or RCCL takes, or the copy engine for p2p. Empty where a link or the network is not known.
std::optional<Expectation> predict(const model::Collective& work, const Conditions& how,
                                   const DeviceProfile& device);

/// How long the device needs for this operation at this size, timed in this way: from its results
/// where it has them, else from its peaks. The observation's own time and rate are not used.
std::optional<Expectation> expectation(const Observation& operation, const DeviceProfile& device);
std::optional<ExpectedTime> expected_time(const Observation& operation, const DeviceProfile& device);

}  // namespace headroom

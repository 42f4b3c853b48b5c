#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/catalogue/device_traits.hpp"
#include "analysis/catalogue/peer_links.hpp"
#include "analysis/judge/thresholds.hpp"
#include "analysis/model/finding.hpp"
#include "analysis/model/observation.hpp"
#include "analysis/model/profile.hpp"
#include "analysis/predict/expectation.hpp"
#include "analysis/predict/model_step.hpp"
#include "headroom/verdict.hpp"

namespace headroom {

class KernelCost;

/// The limit that makes a number impossible.
enum class Excess { none, rate, arithmetic, fixed_cost, capacity };

/// An observation beside what its device can do: all that the rules and the wording draw on.
struct Judgement {
  Observation given;
  const DeviceProfile& device;
  DeviceTraits traits;
  Observation seen;  ///< `given`, with whichever of size, bytes, time and rate follow from the others.
  std::optional<PathPeak> peak;
  std::optional<ArithmeticPeak> compute;  ///< Only with arithmetic.
  /// A transfer's is that from pinned memory. With a bare rate, it is that of a large operation.
  std::optional<Expectation> expected;
  std::optional<Seconds> time;  ///< The time that `expected` is to be compared with.
  Excess excess_of = Excess::none;
  Outcome outcome = Outcome::unknown;
  std::optional<Outcome> across;         ///< The outcome beyond a threshold that is so near as to be as fair.
  bool leads_series = false;             ///< It was given first.
  std::vector<model::Finding> findings;  ///< Likeliest and largest first.

  /// A matrix product as it is judged. Where `seen` has no shape, a square one stands in.
  std::optional<model::Product> product;
  /// The product's time with a flaw of its shape or type, where `expected` is that without the flaw.
  std::optional<Expectation> as_given;
  std::optional<model::Product> mended;  ///< With `as_given`: the product that `expected` is for.
  /// A language model's. Where it does not fit, `expected` is as if it did, and `as_given` what spilling
  /// leaves.
  std::optional<ModelForecast> forecast;

  std::optional<PeerPath> path;            ///< Of a collective.
  std::shared_ptr<const KernelCost> cost;  ///< Of a kernel that was counted.

  const DeviceSpec& spec() const { return device.spec; }
  bool on_gpu() const { return device.spec.kind == DeviceKind::gpu; }
  bool is(Outcome other) const { return outcome == other; }
  bool transfer() const { return crosses_host_link(seen.op); }
  /// Timed and counted by the user, who may have slipped.
  bool typed() const { return seen.tool.empty() && !seen.timed_by_headroom; }
  /// The ceiling was measured on this very device, so whatever holds the machine back is in it too.
  bool ceiling_is_own() const { return expected && expected->basis == Basis::measured; }
  /// A copy whose host memory is, or may be, of a kind that the device cannot read directly.
  bool maybe_staged() const {
    return !seen.host_memory || seen.host_memory == MemoryKind::pageable ||
           seen.host_memory == MemoryKind::managed;
  }
  /// A loop or kernel of the user's, as against a library's call or a benchmark.
  bool users_code() const;
  /// A kernel of which we cannot tell whether its arithmetic sets its time.
  bool arithmetic_unknown() const;

  /// The tensor cores' peak for its numbers, where that is over the peak that it was judged against.
  std::optional<FlopRate> faster_tensor_peak() const;
  /// The slowest tensor cores that could do this much arithmetic, where the ordinary cores could not.
  std::optional<ArithmeticPeak> tensor_peak_needed() const;

  /// What its arrays take of the device's memory, at the least.
  std::optional<Bytes> footprint() const;

  /// Slow, but no slower than a library is with that flaw.
  bool flaw_explains_it() const;
  /// Too fast for a Jetson's stated power mode, but not for the module.
  bool needs_faster_mode() const;
  /// So far over a ceiling measured beside other work that the ceiling cannot be the device's.
  bool outruns_busy_ceiling() const;
  /// Code that Headroom timed is so much faster than its own tuned kernel that the bytes must be miscounted.
  /// Where a peak applies, that catches it first.
  bool outruns_tuned_kernel() const;
  /// Whether a theoretical peak is the nearest bound on what a fix can gain.
  bool peak_bounds_gain() const;

  /// How many times the slowest healthy time it took; 1 if that is not known.
  double slowdown() const { return expected && time ? *time / expected->total().high : 1; }
  /// Whether the number would be a typical one, were it `speedup` times faster.
  bool typical_if_faster_by(double speedup) const;
  /// The time beyond the expected one, where a gain can be promised.
  std::optional<Seconds> excess() const;
  /// The rates that `expected` stands for. Needs `expected`, `time` and a rate.
  RateRange expected_rates() const;

  /// The expected time, unless it is only that of some large size that stands in for a bare rate.
  std::optional<ExpectedTime> expected_at_size() const;

  /// Of what the device attains at this size; 1 is all of it.
  std::optional<double> share_of_ceiling() const;

  /// The largest speed-up that any fix could give.
  std::optional<double> most_gain() const;
};

/// The cores that a CPU has and that the process may use; more threads than that add no bandwidth.
std::optional<int> usable_cores(const DeviceProfile& cpu);

using Series = std::vector<Judgement>;

/// The outcome, without findings. It refers to `device`. `of_traffic` replaces what the device's results say.
Judgement compare_with_limits(const Observation& observation, const DeviceProfile& device,
                              const std::optional<Expectation>& of_traffic = std::nullopt);

}  // namespace headroom

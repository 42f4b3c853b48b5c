#include "analysis/judge/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/catalogue/readings.hpp"
#include "analysis/catalogue/tensor_rates.hpp"
#include "analysis/judge/thresholds.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/product.hpp"

namespace headroom {
namespace {

/// A product of no known shape is taken to be square, and large unless its operations are counted.
std::optional<model::Product> product_meant(Observation seen) {
  if (seen.op == Op::matmul && !seen.shape && !seen.bytes && !seen.rate && (seen.flop_rate || !seen.time)) {
    const double side =
        seen.flops ? std::ceil(std::cbrt(seen.flops->value() / 2) / 16 - 0.01) * 16 : large_product.m;
    seen.shape = ProductShape{std::max(16.0, side), std::max(16.0, side), std::max(16.0, side)};
  }
  return product_of(seen);
}

}  // namespace

FlopRate most_arithmetic(const ArithmeticPeak& rated, const Judgement& c) {
  const bool clock_known =
      c.on_gpu() && c.spec().max_clock && (c.traits.maker == Maker::nvidia || c.traits.maker == Maker::amd);
  const bool listed = dense_peak(c.spec(), rated.precision).has_value();
  return rated.rate * (clock_known && listed ? boost_factor(c.spec(), rated.precision) * arithmetic_tolerance
                                             : unknown_clock_tolerance);
}

void settle_arithmetic(Judgement& c) {
  c.product = product_meant(c.seen);
  if (!c.product && !c.seen.flops) return;
  const auto hold_to = [&](std::optional<DataType> accumulate) {
    c.seen.accumulate = accumulate;
    if (c.product) c.product->accumulate = accumulate;
    c.compute = c.product ? product_peak(*c.product, c.device)
                          : compute_peak(precision_of(c.seen), c.device, accumulate);
  };
  const auto too_fast = [&] { return c.seen.flop_rate > most_arithmetic(*c.compute, c); };
  const std::optional<DataType> stated = c.seen.accumulate;
  hold_to(stated.value_or(DataType::fp32));
  if (!c.compute) return;
  const Precision held = c.compute->precision;
  // Block-scaled FP8 accumulates in FP32 at the full rate.
  const bool block_scaled = held.type == DataType::fp8 && starts_with(c.spec().compute_capability, "12.");
  // A kernel on the ordinary cores may well work on pairs of halves.
  const bool in_halves = !c.product && !held.tensor;
  if (!c.compute->accumulator) {
    c.seen.accumulate = stated;
  } else if ((!stated && in_halves) || ((!stated || block_scaled) && too_fast())) {
    hold_to(DataType::fp16);
  }
  // FP32's peak only stood in for one that the tables lack.
  if (c.product && support_for(c.spec(), c.product->type) == TypeSupport::unknown &&
      held.type != c.product->type && too_fast())
    c.compute.reset();
}

void expect_product(Judgement& c) {
  const auto expected_of = [&](const model::Product& product) {
    Observation ideal = c.seen;
    ideal.shape = product;
    ideal.dtype = Precision{product.type};
    ideal.accumulate = product.accumulate;
    return expectation(ideal, c.device);
  };
  c.time = c.seen.time;
  if (!c.seen.shape && c.seen.flop_rate) c.time = c.product->flops() / *c.seen.flop_rate;
  c.expected = expected_of(*c.product);
  if (c.expected && c.compute) c.mended = without_flaws(*c.product, c.device);
  if (c.mended) c.as_given = std::exchange(c.expected, expected_of(*c.mended));
}

bool product_in_cache(const Judgement& c) {
  const auto cache = last_level_cache(c.spec());
  return c.product && cache && c.peak && c.seen.rate && c.seen.time && !c.seen.cold_cache &&
         (*c.seen.bytes - *cache) / *c.seen.time <= c.peak->rate &&
         *c.seen.rate < c.peak->rate * most_cache_speedup(c.spec());
}

std::optional<FlopRate> Judgement::faster_tensor_peak() const {
  const auto tensor = spec().compute_peaks.find(precision_of(seen).on_tensor_cores());
  if (!compute || compute->precision.tensor || tensor == spec().compute_peaks.end() ||
      tensor->second.rate <= compute->rate * unknown_clock_tolerance)
    return std::nullopt;
  return tensor->second.rate;
}

std::optional<ArithmeticPeak> Judgement::tensor_peak_needed() const {
  if (excess_of != Excess::arithmetic || compute->precision.tensor || cost) return std::nullopt;
  std::optional<ArithmeticPeak> slowest;
  for (const auto& [precision, listed] : spec().compute_peaks) {
    // Whoever names no type and counts FLOPs means none of the integers, nor doubles.
    const bool may_be_meant =
        seen.dtype ? precision == seen.dtype->on_tensor_cores()
                   : precision.tensor && precision.type != DataType::int8 && precision.type != DataType::fp64;
    const ArithmeticPeak tensor = {listed, precision};
    if (!may_be_meant || *seen.flop_rate > most_arithmetic(tensor, *this)) continue;
    if (!slowest || tensor.rate < slowest->rate ||
        (tensor.rate == slowest->rate && precision.type == DataType::fp16))
      slowest = tensor;
  }
  return slowest;
}

std::optional<double> gain_in_type(const Judgement& c, DataType type) {
  const TypeSupport support = support_for(c.spec(), type);
  if (!c.compute || !c.expected || support == TypeSupport::none || support == TypeSupport::unknown)
    return std::nullopt;
  // Of a kernel, only the arithmetic is known, so it is compared as a large product would be.
  const model::Product own = c.product.value_or(model::Product{large_product, c.compute->precision.type});
  const Conditions how = {c.product ? c.seen.timing : Timing::device};
  const auto before = predict(own, how, c.device);
  const auto after = predict(own.in_type(type), how, c.device);
  if (!before || !after) return std::nullopt;
  const double gain = before->typical() / after->typical();
  if (c.product || !c.peak || !c.seen.rate) return gain;
  return std::min(gain, c.peak->rate / *c.seen.rate * element_bytes(own.type) / element_bytes(type));
}

DataType half_type(const DeviceSpec& spec) {
  return support_for(spec, DataType::bf16) == TypeSupport::tensor_cores ? DataType::bf16 : DataType::fp16;
}

}  // namespace headroom

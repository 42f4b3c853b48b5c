#include "machine/benchmarks/replacements.hpp"

#include "analysis/predict/expectation.hpp"
#include "machine/benchmarks/harness/products.hpp"
#include "machine/benchmarks/harness/streaming.hpp"

namespace headroom {
namespace {

constexpr Seconds time_for_replacements(1);

ProductSides sides_of(const model::Product& product) {
  const auto count = [](double side) { return static_cast<std::size_t>(side); };
  return {count(product.m),
          count(product.n),
          count(product.k),
          count(product.batch),
          product.a_transposed.value_or(false),
          product.b_transposed.value_or(false)};
}

/// By the library's first choice and with no pause, as in the program's own loop.
class ReplacementProducts {
 public:
  ReplacementProducts(Bench& bench, TensorCores& cores, const std::vector<TimedReplacement>& wanted)
      : bench_(bench), library_(cores.open_product_library()), space_(bench, room(bench, wanted)) {}

  Seconds time(const model::Product& product) {
    const ProductCall call = space_.prepare({product.type}, sides_of(product));
    const Work work = library_->algorithms(bench_.queue(), call, 1).front();
    const Seconds each = bench_.time_batched(work, Effort::point).median;
    space_.verify(call);
    return each;
  }

 private:
  /// A quarter of the space is for the result.
  static std::size_t room(Bench& bench, const std::vector<TimedReplacement>& wanted) {
    Bytes most = mebibytes(1);
    for (const TimedReplacement& one : wanted) {
      if (one.product) most = std::max(most, one.product->bytes() * 4 + mebibytes(1));
    }
    return count_of(std::min(most, bench.device().free_memory().value_or(Bytes(0)) / 2));
  }

  Bench& bench_;
  std::unique_ptr<ProductLibrary> library_;
  ProductSpace space_;
};

Seconds time_pass(Bench& bench, Bytes bytes) {
  constexpr std::size_t line = 256;
  const std::size_t size = count_of(bytes / 2) / line * line;
  // A pass that fits the cache would run faster here, repeated, than it does between other kernels.
  if (size > bench.arrays().capacity() || fits_cache(bytes, bench.spec()))
    throw Unsupported("no plain pass stands for it");
  return time_stream(bench, stream_call(bench, Op::copy, size), Effort::point).median;
}

}  // namespace

std::vector<TimedReplacement> time_replacements(Bench& bench, const std::vector<TimedReplacement>& wanted) {
  const Stopwatch clock;
  std::optional<ReplacementProducts> products;
  std::vector<TimedReplacement> timed;
  for (TimedReplacement one : wanted) {
    TensorCores* cores = bench.device().tensor_cores();
    if (clock.elapsed() > time_for_replacements || (one.product && cores == nullptr)) continue;
    // One that cannot be timed keeps its estimate.
    bench.attempt({Metric::tensor_shape}, [&] {
      if (one.product && !products) products.emplace(bench, *cores, wanted);
      one.time = one.product ? products->time(*one.product) : time_pass(bench, one.bytes);
      timed.push_back(one);
    });
  }
  return timed;
}

}  // namespace headroom

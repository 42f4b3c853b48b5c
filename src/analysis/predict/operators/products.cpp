// Operators that are one matrix product. Their time is that of predict/product.cpp.

#include <algorithm>

#include "analysis/predict/fixed_cost.hpp"
#include "analysis/predict/operators/families.hpp"

namespace headroom::families {
namespace {

/// Whether the first of its last two indices is the contiguous one.
std::optional<bool> is_transposed(const TracedTensor& matrix) {
  const std::size_t rank = matrix.shape.size();
  if (rank < 2 || matrix.strides.size() != rank) return std::nullopt;
  return matrix.strides[rank - 2] == 1 && matrix.strides[rank - 1] != 1;
}

/// The factors are at `first` and the place after it. An addend, if there is one, comes before them.
Counted count_product(const Arguments& in, std::size_t first, std::optional<Element> result = std::nullopt) {
  const TracedTensor* a = in.tensor(first, 1);
  const TracedTensor* b = in.tensor(first + 1, 1);
  if (a == nullptr || b == nullptr || a->shape.size() > 3 || b->shape.size() > a->shape.size())
    return std::nullopt;
  const auto type = arithmetic_of(a->element, in.call);
  const std::size_t rank = a->shape.size();
  const bool by_vector = b->shape.size() == 1;
  if (!type || a->shape.back() != b->shape[by_vector ? 0 : b->shape.size() - 2]) return std::nullopt;

  model::Product product;
  product.m = rank > 1 ? side(*a, rank - 2) : 1;
  product.n = by_vector ? 1 : side(*b, b->shape.size() - 1);
  product.k = side(*a, rank - 1);
  product.batch = rank == 3 ? side(*a, 0) : 1;
  product.a_transposed = is_transposed(*a);
  product.b_transposed = is_transposed(*b);
  product.type = *type;
  if (result) product.output = from_name<DataType>(name_of(*result));

  const Bytes written = dense_bytes(product.batch * product.m * product.n, result.value_or(a->element));
  model::Operator work = pass_over(a->element, footprint(*a) + footprint(*b), written, 1);
  const TracedTensor* addend = first > 0 ? in.tensor(0) : nullptr;
  if (addend != nullptr && in.value(3) != 0.0) work.read += footprint(*addend);
  work.most_bytes = work.bytes();
  work.flops = product.flops();
  work.arithmetic = *type;
  work.products = {product};
  return work;
}

}  // namespace

Counted count_library_product(const Arguments& in) {
  const TracedTensor* result = in.tensor(2);
  if (result == nullptr) return std::nullopt;
  // Integer sums have the size of a float.
  Counted work = count_product(in, 0, result->element == Element::int32 ? Element::fp32 : result->element);
  if (work && in.tensor(3) != nullptr) {
    work->read += work->written;
    work->most_bytes = work->bytes();
  }
  return work;
}

Rules product_rules() {
  return {
      {"mm bmm mv dot vdot", Family::product, [](const Arguments& in) { return count_product(in, 0); }},
      {"addmm baddbmm addmv _addmm_activation", Family::product,
       [](const Arguments& in) { return count_product(in, 1); }},
      {"_scaled_mm", Family::product,
       [](const Arguments& in) { return count_product(in, 0, Element::bf16); }},
      {"_int_mm", Family::product, [](const Arguments& in) { return count_product(in, 0, Element::fp32); }}};
}

std::optional<Expectation> predict_product(const model::Operator& work, const Conditions& how,
                                           const DeviceProfile& device) {
  const model::Product& product = work.products.front();
  auto expected = predict(product, how, device);
  if (!expected) return std::nullopt;
  // Hopper's own instructions take tf32 only with K contiguous. Where neither factor has that, as in a
  // weight's gradient, cuBLAS took 1.8 times as long on an H200.
  if (product.type == DataType::tf32 && product.a_transposed == true && product.b_transposed == false &&
      device.spec.compute_capability == "9.0") {
    constexpr double older_instructions = 1.8;
    expected->likeliest = expected->typical() * older_instructions;
    expected->work.high = expected->work.high * older_instructions;
  }
  // Benchmarks repeat one kernel back to back. In a program it starts cold, and a profiler times all of that.
  const TimeRange start = fixed_cost(Op::kernel, Timing::device, device).time;
  // A whole matrix that is added to the result has to be read too.
  const Bytes addend = work.bytes() - product.bytes();
  const auto reading = addend > weightless_anywhere
                           ? predict(model::Stream{Op::kernel, addend}, {how.timing, true}, device)
                           : std::nullopt;
  const TimeRange added = reading ? reading->work : TimeRange();
  expected->likeliest = expected->typical() + start.middle() + added.middle();
  expected->fixed.high += start.high;
  expected->work.high += added.high;
  return expected;
}

}  // namespace headroom::families

#include "machine/benchmarks/harness/products.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "analysis/model/text.hpp"
#include "machine/backends/pattern.hpp"
#include "machine/benchmarks/harness/verification.hpp"

namespace headroom {
namespace {

/// Sixteen times a prime, so that copies of it are aligned and thousands of rows differ.
constexpr std::size_t period = std::size_t{16} * 4099;
constexpr std::size_t matrix_alignment = 1024;

std::size_t aligned_size(std::size_t bytes) {
  return (bytes + matrix_alignment - 1) / matrix_alignment * matrix_alignment;
}

/// Between 0 and 1, and never either.
double uniform(std::uint32_t seed, std::size_t index) {
  return ((pattern_word(seed, index) & 0x7FFFFFU) + 0.5) / 0x800000;
}

std::vector<std::uint8_t> stored(const std::vector<double>& values, NumberFormat format) {
  std::vector<std::uint8_t> bytes(values.size() * format.bytes);
  for (std::size_t index = 0; index < values.size(); ++index)
    format.write(values[index], &bytes[index * format.bytes]);
  return bytes;
}

NumberFormat sum_format(TensorType type) {
  if (type.input == DataType::int8) return {4, 0};
  if (type.input == DataType::fp64) return NumberFormat::of(DataType::fp64);
  return NumberFormat::of(type.narrow_sums ? DataType::fp16 : DataType::fp32);
}

NumberFormat output_format(DataType input) {
  if (input == DataType::int8) return {4, 0};
  return NumberFormat::of(input == DataType::fp8 ? DataType::bf16 : input);
}

/// The error allowed, as a share of a sum's usual size. A wrong product misses by about that whole size.
double allowed_error(TensorType type) {
  if (type.input == DataType::int8) return 0;
  return type.narrow_sums ? 0.15 : 0.02;
}

[[noreturn]] void throw_wrong_sum(std::size_t row, std::size_t column, double actual, double expected) {
  throw DeviceError(
      fmt::format("wrong result: row {}, column {} is {:.6g}, not {:.6g}", row, column, actual, expected));
}

}  // namespace

NumberFormat NumberFormat::of(DataType type) {
  switch (type) {
    case DataType::int8:
      return {1, 0};
    case DataType::fp8:
      return {1, 4};
    case DataType::fp16:
      return {2, 5};
    case DataType::bf16:
      return {2, 8};
    case DataType::fp64:
      return {8, 11};
    default:
      return {4, 8};
  }
}

void NumberFormat::write(double value, std::uint8_t* to) const {
  std::uint64_t bits = 0;
  if (exponent_bits == 0) {
    bits = static_cast<std::uint64_t>(std::llround(value));
  } else if (value != 0) {
    const int sign_bit = static_cast<int>(bytes) * 8 - 1;
    const int fraction_bits = sign_bit - exponent_bits;
    const int lowest = 2 - (1 << (exponent_bits - 1));
    const int exponent = std::max(std::ilogb(value), lowest);
    // A normal number's leading one carries into the exponent's field.
    bits = (static_cast<std::uint64_t>(exponent - lowest) << fraction_bits) +
           static_cast<std::uint64_t>(std::llround(std::ldexp(std::abs(value), fraction_bits - exponent)));
    if (value < 0) bits |= std::uint64_t{1} << sign_bit;
  }
  std::memcpy(to, &bits, bytes);
}

double NumberFormat::read(const std::uint8_t* from) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  const int sign_bit = static_cast<int>(bytes) * 8 - 1;
  const bool negative = (bits >> sign_bit) != 0;
  bits &= (std::uint64_t{1} << sign_bit) - 1;
  if (exponent_bits == 0) return static_cast<double>(bits) - (negative ? std::ldexp(1, sign_bit) : 0);
  const int fraction_bits = sign_bit - exponent_bits;
  const std::uint64_t steps = std::max<std::uint64_t>(bits >> fraction_bits, 1) - 1;
  const int exponent = 2 - (1 << (exponent_bits - 1)) + static_cast<int>(steps);
  const double size =
      std::ldexp(static_cast<double>(bits - (steps << fraction_bits)), exponent - fraction_bits);
  return negative ? -size : size;
}

BareRun::BareRun(Bench& bench, TensorType type, BareKernel kernel)
    : bench_(bench),
      kernel_(std::move(kernel)),
      blocks_(static_cast<unsigned>(bench.spec().compute_units.value_or(1))),
      sum_format_(sum_format(type)),
      row_length_(BareKernel::row_bytes / NumberFormat::of(type.input).bytes),
      values_((2 * BareKernel::a_rows + BareKernel::b_rows) * row_length_) {
  const std::size_t a_count = BareKernel::a_rows * row_length_;
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const bool negated = index / a_count == 1;
    values_[index] =
        negated ? -values_[index - a_count] : std::floor(uniform(first_input_seed, index) * 9) - 4;
  }
  const std::vector<std::uint8_t> bytes = stored(values_, NumberFormat::of(type.input));
  in_ = bench.device().allocate({bytes.size()});
  bench.queue().write({in_.get()}, bytes.data(), bytes.size());
  const std::size_t out_bytes =
      BareKernel::sums_offset + kernel_.warps * BareKernel::warp_rows * kernel_.columns * sum_format_.bytes;
  out_ = bench.device().allocate({out_bytes});
  poison(bench, {out_.get()}, out_bytes);
}

void BareRun::launch(unsigned rounds) {
  kernel_.launch(bench_.queue(), {in_.get()}, {out_.get()}, blocks_, rounds);
}

double BareRun::flops(unsigned rounds) const {
  const ProductSides one{blocks_ * kernel_.warps * BareKernel::warp_rows, kernel_.columns, kernel_.depth};
  return one.flops() * static_cast<double>(1 + rounds * kernel_.products_per_round);
}

BareKernel::Elapsed BareRun::elapsed() {
  BareKernel::Elapsed seen{};
  bench_.queue().read(&seen, {out_.get()}, sizeof seen);
  return seen;
}

void BareRun::verify() {
  const std::size_t count = kernel_.warps * BareKernel::warp_rows * kernel_.columns;
  std::vector<std::uint8_t> sums(count * sum_format_.bytes);
  bench_.queue().read(sums.data(), {out_.get(), BareKernel::sums_offset}, sums.size());
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t row = index / kernel_.columns;
    const std::size_t column = index % kernel_.columns;
    const double* a = &values_[row % BareKernel::a_rows * row_length_];
    const double* b = &values_[(2 * BareKernel::a_rows + column) * row_length_];
    double expected = 0;
    for (std::size_t k = 0; k < kernel_.depth; ++k) expected += a[k] * b[k];
    const double actual = sum_format_.read(&sums[index * sum_format_.bytes]);
    if (actual != expected) throw_wrong_sum(row, column, actual, expected);
  }
}

ProductSpace::ProductSpace(Bench& bench, std::size_t bytes)
    : bench_(bench),
      input_bytes_(std::max(aligned_size(bytes / 4 * 3), aligned_size(period * sizeof(double)))),
      output_bytes_(bytes / 4),
      buffer_(bench.device().allocate({input_bytes_ + output_bytes_})),
      normal_(period) {
  const double turn = 2 * std::acos(-1.0);
  for (std::size_t index = 0; index < period; ++index) {  // The Box-Muller transform.
    normal_[index] = std::sqrt(-2 * std::log(uniform(first_input_seed, index))) *
                     std::cos(turn * uniform(second_input_seed, index));
  }
}

bool ProductSpace::fits(TensorType type, ProductSides sides) const {
  const std::size_t row = sides.batch * sides.k * NumberFormat::of(type.input).bytes;
  return aligned_size(sides.m * row) + sides.n * row <= input_bytes_ &&
         sides.batch * sides.m * sides.n * output_format(type.input).bytes <= output_bytes_;
}

void ProductSpace::fill(DataType type, std::size_t bytes) {
  const NumberFormat format = NumberFormat::of(type);
  if (type_ != type) {
    values_ = normal_;
    if (type == DataType::int8) {
      for (double& value : values_) value = std::clamp(value * 40, -127.0, 127.0);
    }
    const std::vector<std::uint8_t> first = stored(values_, format);
    for (std::size_t index = 0; index < period; ++index)
      values_[index] = format.read(&first[index * format.bytes]);
    bench_.queue().write({buffer_.get()}, first.data(), first.size());
    type_ = type;
    filled_ = first.size();
  }
  while (filled_ < bytes) {
    const std::size_t more = std::min(filled_, input_bytes_ - filled_);
    bench_.queue().copy({buffer_.get(), filled_}, {buffer_.get()}, more);
    filled_ += more;
  }
}

ProductCall ProductSpace::prepare(TensorType type, ProductSides sides) {
  if (!fits(type, sides)) throw Unsupported("too little memory is free for the matrices");
  const std::size_t row = sides.batch * sides.k * NumberFormat::of(type.input).bytes;
  const std::size_t b_offset = aligned_size(sides.m * row);
  fill(type.input, b_offset + sides.n * row);
  const ProductCall call{
      type, sides, {buffer_.get()}, {buffer_.get(), b_offset}, {buffer_.get(), input_bytes_}};
  poison(bench_, call.out, sides.batch * sides.m * sides.n * output_format(type.input).bytes);
  return call;
}

void ProductSpace::verify(const ProductCall& call) {
  constexpr std::size_t last_probe = 11;
  const ProductSides& sides = call.sides;
  const NumberFormat format = output_format(call.type.input);
  const std::size_t b_start = call.b.offset / NumberFormat::of(call.type.input).bytes;
  for (std::size_t probe = 0; probe <= last_probe; ++probe) {
    const std::size_t row = (sides.m - 1) * probe / last_probe;
    // The first and last rows are probed at opposite ends, and the others out of order.
    const std::size_t column =
        (sides.n - 1) * (probe == last_probe ? probe : probe * 7 % last_probe) / last_probe;
    double expected = 0;
    double squares = 0;
    for (std::size_t k = 0; k < sides.k; ++k) {
      const std::size_t in_a = sides.a_transposed ? k * sides.m + row : row * sides.k + k;
      const std::size_t in_b = sides.b_transposed ? column * sides.k + k : k * sides.n + column;
      const double term = values_[in_a % period] * values_[(b_start + in_b) % period];
      expected += term;
      squares += term * term;
    }
    std::array<std::uint8_t, sizeof(double)> bytes{};
    bench_.queue().read(bytes.data(),
                        {call.out.buffer, call.out.offset + (row * sides.n + column) * format.bytes},
                        format.bytes);
    const double actual = format.read(bytes.data());
    if (std::abs(actual - expected) > allowed_error(call.type) * (std::sqrt(squares) + std::abs(expected)))
      throw_wrong_sum(row, column, actual, expected);
  }
}

}  // namespace headroom

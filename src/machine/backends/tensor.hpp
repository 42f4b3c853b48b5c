#pragma once

// What a back end offers for measuring tensor cores: a kernel of bare matrix instructions, and the maker's
// library of matrix products. By default each input's rows run along K, as in a linear layer.

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/model/data_type.hpp"
#include "machine/backends/device.hpp"

namespace headroom {

/// A type of input, and how its products are summed.
struct TensorType {
  DataType input = DataType::fp16;
  /// In fp16. The library cannot do that for fp8, and takes its "fast accumulation" instead.
  bool narrow_sums = false;
};

/// Every warp multiplies 16 rows of A by all of B. It then adds and subtracts that product `rounds` times,
/// so that the sums stay exact.
struct BareKernel {
  /// The input holds A, then -A, then B.
  static constexpr std::size_t row_bytes = 32;
  static constexpr std::size_t a_rows = 64;
  static constexpr std::size_t b_rows = 128;
  static constexpr std::size_t warp_rows = 16;
  /// The output starts with these. At `sums_offset` come the sums of one block's warps, row by row.
  struct Elapsed {
    std::uint64_t cycles;
    std::uint64_t nanoseconds;
  };
  static constexpr std::size_t sums_offset = 256;

  std::string instruction;
  std::size_t warps = 0;    ///< In a block.
  std::size_t columns = 0;  ///< The rows of B that it uses.
  std::size_t depth = 0;    ///< The elements of each row that it uses.
  std::size_t products_per_round = 0;
  std::function<void(Queue& queue, Span in, Span out, unsigned blocks, unsigned rounds)> launch;
};

struct ProductSides {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  std::size_t batch = 1;
  bool a_transposed = false;  ///< As in a ProductShape. These two make each input's rows run along K.
  bool b_transposed = true;

  double flops() const { return 2.0 * static_cast<double>(m * n * k * batch); }
};

/// out[m][n] is the sum over k of a[m][k] * b[k][n].
struct ProductCall {
  TensorType type;
  ProductSides sides;
  Span a;
  Span b;
  Span out;  ///< Of the inputs' type, but int32 for int8 and bf16 for fp8.
};

class ProductLibrary {
 public:
  ProductLibrary() = default;
  ProductLibrary(const ProductLibrary&) = delete;
  ProductLibrary& operator=(const ProductLibrary&) = delete;
  virtual ~ProductLibrary() = default;

  /// With its version.
  virtual std::string name() const = 0;
  /// Up to `most` ways to queue the product, starting with the library's own choice. They must not outlive
  /// the library. It throws Unsupported if there is none.
  virtual std::vector<Work> algorithms(Queue& queue, const ProductCall& call, int most) = 0;
};

class TensorCores {
 public:
  TensorCores() = default;
  TensorCores(const TensorCores&) = delete;
  TensorCores& operator=(const TensorCores&) = delete;
  virtual ~TensorCores() = default;

  /// CUDA's compute capability, times ten.
  virtual int generation() const = 0;
  /// With the fastest instruction of that generation, which may be an earlier one than the device's.
  /// Any thread may call it.
  virtual BareKernel bare_kernel(TensorType type, int generation) = 0;
  /// It throws Unsupported if the library is not installed.
  virtual std::unique_ptr<ProductLibrary> open_product_library() = 0;
};

}  // namespace headroom

// Matrix products through cuBLASLt, opened at run time. Toolkits may lack its header, or predate its present
// interface, so the signatures and constants here follow cublasLt.h of CUDA 13.0. They hold from CUDA 11 on.

#include <array>
#include <cstdlib>

#include "analysis/model/text.hpp"
#include "machine/backends/cuda/queue.hpp"
#include "machine/backends/cuda/tensor.hpp"
#include "machine/backends/cuda/toolkit.hpp"
#include "machine/system/shared_library.hpp"

namespace headroom::cuda {
namespace lt {
namespace {

constexpr int oldest_release = 11;
/// What the manual recommends for Hopper, and more than older GPUs need.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;

enum Status { success = 0, wrong_architecture = 8, not_supported = 15 };
enum Element { f32 = 0, f64 = 1, f16 = 2, i8 = 3, i32 = 10, bf16 = 14, e4m3 = 28 };
enum Compute { in_f16 = 64, in_f32 = 68, in_f64 = 70, in_i32 = 72, in_tf32 = 77 };
enum Attribute {
  most_workspace = 1,
  transpose_a = 3,
  transpose_b = 4,
  batch_count = 5,
  batch_stride = 6,
  fast_accumulation = 25
};

struct Suggestion {
  std::array<std::uint64_t, 8> algorithm;
  std::size_t workspace;
  int status;
  float waves;
  std::array<int, 4> reserved;
};

struct Types {
  Element input;
  Element output;
  Compute compute;
  Element scale;
};

Types types_of(TensorType type) {
  switch (type.input) {
    case DataType::fp16:
      return type.narrow_sums ? Types{f16, f16, in_f16, f16} : Types{f16, f16, in_f32, f32};
    case DataType::bf16:
      return {bf16, bf16, in_f32, f32};
    case DataType::tf32:
      return {f32, f32, in_tf32, f32};
    case DataType::fp32:
      return {f32, f32, in_f32, f32};
    case DataType::fp8:
      return {e4m3, bf16, in_f32, f32};
    case DataType::int8:
      return {i8, i32, in_i32, i32};
    case DataType::fp64:
      break;
  }
  return {f64, f64, in_f64, f64};
}

const void* one_in(Element scale) {
  static constexpr float single = 1;
  static constexpr double wide = 1;
  static constexpr std::uint16_t half = 0x3C00;
  static constexpr std::int32_t integer = 1;
  if (scale == f64) return &wide;
  if (scale == f16) return &half;
  if (scale == i32) return &integer;
  return &single;
}

/// Zero in every type.
constexpr std::uint64_t zero = 0;

/// The newest release that the driver can run comes first.
std::vector<std::string> candidates() {
  if (const char* chosen = std::getenv("HEADROOM_CUBLAS")) return {chosen};
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "read the driver's version");
  std::vector<std::string> paths;
  for (int release = std::max(driver / 1000, oldest_release); release >= oldest_release; --release) {
    const std::vector<std::string> places = places_of_library(fmt::format("libcublasLt.so.{}", release));
    paths.insert(paths.end(), places.begin(), places.end());
  }
  return paths;
}

class Library : public ProductLibrary {
 public:
  explicit Library(Device& device) {
    if (!library_.loaded()) {
      throw Unsupported(fmt::format(
          "cuBLASLt was not found ({}); it comes with PyTorch and with the CUDA toolkit from release 11, or "
          "set HEADROOM_CUBLAS to libcublasLt.so",
          library_.error()));
    }
    if (auto* version = library_.find<std::size_t()>("cublasLtGetVersion")) version_ = version();
    if (version_ / 10000 < oldest_release) throw Unsupported("the library is not cuBLASLt 11 or later");
    handle_ = create("cublasLt");
    workspace_ = device.allocate({workspace_bytes});
  }

  std::string name() const override {
    return fmt::format("cuBLASLt {}.{}.{}", version_ / 10000, version_ / 100 % 100, version_ % 100);
  }

  // cuBLAS counts in columns, so it is asked for the transpose of the product: B times A.
  std::vector<Work> algorithms(Queue& queue, const ProductCall& product, int most) override {
    const Types types = types_of(product.type);
    const ProductSides& sides = product.sides;
    const Handle operation = create("cublasLtMatmulDesc", types.compute, types.scale);
    set("cublasLtMatmulDesc", operation, transpose_a, std::int32_t{sides.b_transposed});
    set("cublasLtMatmulDesc", operation, transpose_b, std::int32_t{sides.a_transposed});
    if (types.input == e4m3 && product.type.narrow_sums)
      set("cublasLtMatmulDesc", operation, fast_accumulation, std::int8_t{1});
    const Handle b = layout(types.input, sides.n, sides.k, sides.b_transposed, sides.batch);
    const Handle a = layout(types.input, sides.k, sides.m, sides.a_transposed, sides.batch);
    const Handle out = layout(types.output, sides.n, sides.m, false, sides.batch);
    const Handle preference = create("cublasLtMatmulPreference");
    set("cublasLtMatmulPreference", preference, most_workspace, workspace_bytes);

    std::vector<Suggestion> suggestions(most);
    int count = 0;
    call("cublasLtMatmulAlgoGetHeuristic", handle_.get(), operation.get(), b.get(), a.get(), out.get(),
         out.get(), preference.get(), most, suggestions.data(), &count);
    suggestions.resize(count);
    std::vector<Work> found;
    for (const Suggestion& suggestion : suggestions) {
      if (suggestion.status != success) continue;
      found.emplace_back([this, operation, a, b, out, product, suggestion, one = one_in(types.scale),
                          stream = queue.native()] {
        call("cublasLtMatmul", handle_.get(), operation.get(), one, address(product.b), b.get(),
             address(product.a), a.get(), &zero, address(product.out), out.get(), address(product.out),
             out.get(), &suggestion.algorithm, workspace_->native(), workspace_bytes, stream);
      });
    }
    if (found.empty()) throw Unsupported(name() + " has no kernel for it on this GPU");
    return found;
  }

 private:
  using Handle = std::shared_ptr<void>;

  template <class... Arguments>
  void call(const std::string& function, Arguments... arguments) const {
    auto* entry = library_.find<int(Arguments...)>(function.c_str());
    if (entry == nullptr) throw Unsupported(fmt::format("{} lacks {}", name(), function));
    const int status = entry(arguments...);
    if (status == not_supported || status == wrong_architecture)
      throw Unsupported(name() + " does not support it on this GPU");
    if (status != success) throw DeviceError(fmt::format("{} failed with status {}", function, status));
  }

  template <class... Arguments>
  Handle create(const std::string& kind, Arguments... arguments) const {
    void* made = nullptr;
    call(kind + "Create", &made, arguments...);
    return {made, library_.find<int(void*)>((kind + "Destroy").c_str())};
  }

  template <class Value>
  void set(const std::string& kind, const Handle& handle, Attribute attribute, Value value) const {
    call(kind + "SetAttribute", handle.get(), attribute, &value, sizeof value);
  }

  Handle layout(Element type, std::uint64_t rows, std::uint64_t columns, bool transposed,
                std::size_t batch) const {
    if (transposed) std::swap(rows, columns);
    Handle made = create("cublasLtMatrixLayout", type, rows, columns, static_cast<std::int64_t>(rows));
    if (batch == 1) return made;
    set("cublasLtMatrixLayout", made, batch_count, static_cast<std::int32_t>(batch));
    set("cublasLtMatrixLayout", made, batch_stride, static_cast<std::int64_t>(rows * columns));
    return made;
  }

  SharedLibrary library_{candidates()};
  std::size_t version_ = 0;
  Handle handle_;
  std::unique_ptr<Buffer> workspace_;
};

}  // namespace
}  // namespace lt

std::unique_ptr<ProductLibrary> open_cublas(Device& device) { return std::make_unique<lt::Library>(device); }

}  // namespace headroom::cuda

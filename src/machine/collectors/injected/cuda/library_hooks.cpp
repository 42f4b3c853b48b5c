// The shapes of a program's calls to cuBLAS, cuBLASLt, cuDNN's convolutions and cuFFT. A build may lack their
// headers, so the signatures and constants follow those of CUDA 13.0 and cuDNN 9.

#include <algorithm>
#include <cstring>
#include <map>

#include "machine/collectors/injected/cuda/hooks.hpp"
#include "machine/collectors/injected/host_process.hpp"

namespace headroom::spool {
namespace {

using Data = const void*;
using Side = std::int64_t;

/// Records the call if it succeeds. Only then are its descriptors known to be sound, so `describe` runs last.
template <class Describe, class... Arguments>
int recorded(const Hook& hook, Describe describe, Arguments... arguments) {
  // cuBLAS itself calls cuBLASLt, and cuDNN calls both.
  thread_local int depth = 0;
  const Nanos start = now();
  ++depth;
  const int status = hook.forward(arguments...);
  Writer* writer = --depth == 0 && status == 0 ? library_call_writer() : nullptr;
  if (writer == nullptr) return status;
  Record record = timed_record(Kind::library_call, 0, start, now(), thread_id());
  const LibraryOperands operands = describe();
  record.name = writer->intern(hook.name());
  record.extra = writer->intern(bytes_in(operands));
  writer->write(record);
  return status;
}

enum CudaType { real_32 = 0, real_64 = 1, real_16 = 2 };

Element element_of_cuda(int type) {
  static const auto& known = *new std::map<int, Element>{
      {real_32, Element::fp32}, {real_64, Element::fp64}, {real_16, Element::fp16}, {3, Element::int8},
      {10, Element::int32},     {14, Element::bf16},      {28, Element::fp8},       {29, Element::fp8}};
  const auto found = known.find(type);
  return found == known.end() ? Element::unknown : found->second;
}

struct Matrix {
  int type;
  Side lead;
  bool transposed = false;
  Side batch_stride = -1;  ///< Negative where each of a batch has its own pointer.
};

/// cuBLAS stores by columns, so this is the transpose of a matrix of `rows` by `columns`.
LibraryTensor by_rows(const Matrix& matrix, Side rows, Side columns, Side batch) {
  const Side down = matrix.transposed ? 1 : matrix.lead;
  const Side across = matrix.transposed ? matrix.lead : 1;
  const Element element = element_of_cuda(matrix.type);
  if (batch == 1) return {element, 2, {columns, rows}, {down, across}};
  const Side apart =
      matrix.batch_stride < 0 ? matrix.lead * (matrix.transposed ? rows : columns) : matrix.batch_stride;
  return {element, 3, {batch, columns, rows}, {apart, down, across}};
}

LibraryOperands product_operands(Side m, Side n, Side k, Side batch, Matrix a, Matrix b, Matrix c,
                                 bool adds) {
  const LibraryTensor result = by_rows(c, m, n, batch);
  return {by_rows(b, k, n, batch), by_rows(a, m, k, batch), result, adds ? result : LibraryTensor()};
}

bool is_zero(Data scale, int type) {
  constexpr std::uint64_t zero = 0;
  return scale == nullptr || std::memcmp(scale, &zero, type == real_64 ? 8 : type == real_16 ? 2 : 4) == 0;
}

/// A factor that lies on the device cannot be read, and is taken not to be 0.
bool adds_to_result(const Hook& hook, Data handle, Data beta, int type) {
  int on_device = 1;
  hook.call("cublasGetPointerMode_v2", handle, &on_device);
  return on_device != 0 || !is_zero(beta, type);
}

/// CUDA 10 named the arithmetic by a type of data.
int scale_of_compute(int compute) {
  if (compute == real_16 || compute == 64 || compute == 65) return real_16;
  return compute == real_64 || compute == 70 || compute == 71 || compute == 79 ? real_64 : real_32;
}

LibraryOperands light_operands(const Hook& hook, Data operation, Data beta, Data a, Data b, Data result) {
  enum Layout { type = 0, order = 1, rows = 2, columns = 3, lead = 4, batch = 5, batch_stride = 6 };
  enum Operation { scale_type = 1, pointer_mode = 2, transpose_a = 3, transpose_b = 4 };
  const auto ask = [&](const char* function, Data descriptor, int attribute, auto value) {
    std::size_t written = 0;
    hook.call(function, descriptor, attribute, &value, sizeof value, &written);
    return value;
  };
  const auto of_operation = [&](Operation attribute) {
    return ask("cublasLtMatmulDescGetAttribute", operation, attribute, 0);
  };
  const auto of = [&](Data layout, Layout attribute, auto zero) {
    return ask("cublasLtMatrixLayoutGetAttribute", layout, attribute, zero);
  };
  const auto matrix = [&](Data layout, bool transposed) {
    constexpr int row_order = 1;
    return Matrix{of(layout, type, 0), of(layout, lead, Side()),
                  transposed != (of(layout, order, 0) == row_order), of(layout, batch_stride, Side())};
  };
  const bool turned = of_operation(transpose_a) != 0;
  return product_operands(of(result, rows, Side()), of(result, columns, Side()),
                          of(a, turned ? rows : columns, Side()), of(result, batch, 1), matrix(a, turned),
                          matrix(b, of_operation(transpose_b) != 0), matrix(result, false),
                          of_operation(pointer_mode) != 0 || !is_zero(beta, of_operation(scale_type)));
}

LibraryOperands convolution_operands(const Hook& hook, Data input, Data output, Data weight) {
  const auto describe = [&](Data descriptor, bool is_filter) {
    constexpr int most = 8;
    std::array<int, most> sides = {};
    std::array<int, most> strides = {};
    int type = -1;
    int format = 0;
    LibraryTensor tensor;
    is_filter ? hook.call("cudnnGetFilterNdDescriptor", descriptor, most, &type, &format, &tensor.rank,
                          sides.data())
              : hook.call("cudnnGetTensorNdDescriptor", descriptor, most, &type, &tensor.rank, sides.data(),
                          strides.data());
    // The first four types have the numbers that CUDA gives them.
    constexpr int brain_float = 9;
    tensor.element = type == brain_float ? Element::bf16
                     : type <= 3         ? element_of_cuda(type)
                                         : Element::unknown;
    std::copy_n(sides.begin(), tensor.shape.size(), tensor.shape.begin());
    std::copy_n(strides.begin(), tensor.strides.size(), tensor.strides.begin());
    return tensor;
  };
  return {describe(input, false), describe(output, false), describe(weight, true)};
}

/// cuFFT cannot be asked about a plan, so each is noted as it is made.
class FftPlans {
 public:
  static FftPlans& all() {
    static FftPlans& plans = *new FftPlans;
    return plans;
  }

  /// Passes on the status of the call that made it.
  int note(int status, const int* plan, int rank, const int* sides, int batch) {
    if (status != 0 || rank < 1 || rank > 3) return status;
    LibraryTensor shape = {Element::unknown, rank + 1, {batch}};
    std::copy_n(sides, rank, shape.shape.begin() + 1);
    const std::lock_guard<std::mutex> lock(mutex_);
    shapes_[*plan] = shape;
    return status;
  }
  int note(int status, const int* plan, std::initializer_list<int> sides, int batch = 1) {
    return note(status, plan, static_cast<int>(sides.size()), sides.begin(), batch);
  }
  int forget(int status, int plan) {
    const std::lock_guard<std::mutex> lock(mutex_);
    shapes_.erase(plan);
    return status;
  }

  LibraryOperands operands(int plan, Element from, Element to) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = shapes_.find(plan);
    if (found == shapes_.end()) return {};
    LibraryOperands both = {found->second, found->second};
    both[0].element = from;
    both[1].element = to;
    // The spectrum of real numbers is symmetric, and half of it is kept.
    Side& last = both[from > to ? 0 : 1].shape.at(static_cast<std::size_t>(found->second.rank - 1));
    if (from != to) last = last / 2 + 1;
    return both;
  }

 private:
  std::mutex mutex_;
  std::map<int, LibraryTensor> shapes_;
};

}  // namespace

// clang-format off
#define HEADROOM_PRODUCT(batch, a, b, c, scale) \
  [&] { return product_operands(m, n, k, batch, a, b, c, adds_to_result(hook, handle, beta, scale)); }
#define HEADROOM_SIDES Data handle, int turn_a, int turn_b, int m, int n, int k, Data alpha

#define HEADROOM_GEMM(name, type) \
  HEADROOM_HOOK(name, (HEADROOM_SIDES, Data a, int lda, Data b, int ldb, Data beta, Data c, int ldc), \
    recorded(hook, HEADROOM_PRODUCT(1, (Matrix{type, lda, turn_a != 0}), (Matrix{type, ldb, turn_b != 0}), (Matrix{type, ldc}), type), \
             handle, turn_a, turn_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc))
HEADROOM_GEMM(cublasSgemm_v2, real_32)
HEADROOM_GEMM(cublasDgemm_v2, real_64)
HEADROOM_GEMM(cublasHgemm, real_16)

#define HEADROOM_GEMM_BATCHED(name, type) \
  HEADROOM_HOOK(name, (HEADROOM_SIDES, Data a, int lda, Data b, int ldb, Data beta, Data c, int ldc, int batch), \
    recorded(hook, HEADROOM_PRODUCT(batch, (Matrix{type, lda, turn_a != 0}), (Matrix{type, ldb, turn_b != 0}), (Matrix{type, ldc}), type), \
             handle, turn_a, turn_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, batch))
HEADROOM_GEMM_BATCHED(cublasSgemmBatched, real_32)
HEADROOM_GEMM_BATCHED(cublasDgemmBatched, real_64)
HEADROOM_GEMM_BATCHED(cublasHgemmBatched, real_16)

#define HEADROOM_GEMM_STRIDED(name, type) \
  HEADROOM_HOOK(name, (HEADROOM_SIDES, Data a, int lda, Side sa, Data b, int ldb, Side sb, Data beta, Data c, int ldc, Side sc, int batch), \
    recorded(hook, HEADROOM_PRODUCT(batch, (Matrix{type, lda, turn_a != 0, sa}), (Matrix{type, ldb, turn_b != 0, sb}), (Matrix{type, ldc, false, sc}), type), \
             handle, turn_a, turn_b, m, n, k, alpha, a, lda, sa, b, ldb, sb, beta, c, ldc, sc, batch))
HEADROOM_GEMM_STRIDED(cublasSgemmStridedBatched, real_32)
HEADROOM_GEMM_STRIDED(cublasDgemmStridedBatched, real_64)
HEADROOM_GEMM_STRIDED(cublasHgemmStridedBatched, real_16)

HEADROOM_HOOK(cublasSgemmEx, (HEADROOM_SIDES, Data a, int ta, int lda, Data b, int tb, int ldb, Data beta, Data c, int tc, int ldc),
  recorded(hook, HEADROOM_PRODUCT(1, (Matrix{ta, lda, turn_a != 0}), (Matrix{tb, ldb, turn_b != 0}), (Matrix{tc, ldc}), real_32),
           handle, turn_a, turn_b, m, n, k, alpha, a, ta, lda, b, tb, ldb, beta, c, tc, ldc))
HEADROOM_HOOK(cublasGemmEx, (HEADROOM_SIDES, Data a, int ta, int lda, Data b, int tb, int ldb, Data beta, Data c, int tc, int ldc, int compute, int method),
  recorded(hook, HEADROOM_PRODUCT(1, (Matrix{ta, lda, turn_a != 0}), (Matrix{tb, ldb, turn_b != 0}), (Matrix{tc, ldc}), scale_of_compute(compute)),
           handle, turn_a, turn_b, m, n, k, alpha, a, ta, lda, b, tb, ldb, beta, c, tc, ldc, compute, method))
HEADROOM_HOOK(cublasGemmBatchedEx, (HEADROOM_SIDES, Data a, int ta, int lda, Data b, int tb, int ldb, Data beta, Data c, int tc, int ldc, int batch, int compute, int method),
  recorded(hook, HEADROOM_PRODUCT(batch, (Matrix{ta, lda, turn_a != 0}), (Matrix{tb, ldb, turn_b != 0}), (Matrix{tc, ldc}), scale_of_compute(compute)),
           handle, turn_a, turn_b, m, n, k, alpha, a, ta, lda, b, tb, ldb, beta, c, tc, ldc, batch, compute, method))
HEADROOM_HOOK(cublasGemmStridedBatchedEx, (HEADROOM_SIDES, Data a, int ta, int lda, Side sa, Data b, int tb, int ldb, Side sb, Data beta, Data c, int tc, int ldc, Side sc, int batch, int compute, int method),
  recorded(hook, HEADROOM_PRODUCT(batch, (Matrix{ta, lda, turn_a != 0, sa}), (Matrix{tb, ldb, turn_b != 0, sb}), (Matrix{tc, ldc, false, sc}), scale_of_compute(compute)),
           handle, turn_a, turn_b, m, n, k, alpha, a, ta, lda, sa, b, tb, ldb, sb, beta, c, tc, ldc, sc, batch, compute, method))

#define HEADROOM_GEMV(name, type) \
  HEADROOM_HOOK(name, (Data handle, int turn, int rows, int columns, Data alpha, Data a, int lda, Data x, int x_step, Data beta, Data y, int y_step), \
    recorded(hook, [&, m = turn != 0 ? columns : rows, k = turn != 0 ? rows : columns] { \
               return product_operands(m, 1, k, 1, {type, lda, turn != 0}, {type, k}, {type, m}, false); }, \
             handle, turn, rows, columns, alpha, a, lda, x, x_step, beta, y, y_step))
HEADROOM_GEMV(cublasSgemv_v2, real_32)
HEADROOM_GEMV(cublasDgemv_v2, real_64)

HEADROOM_HOOK(cublasLtMatmul, (Data handle, Data operation, Data alpha, Data a, Data a_layout, Data b, Data b_layout, Data beta,
                               Data c, Data c_layout, Data d, Data d_layout, Data method, Data space, std::size_t bytes, Data stream),
  recorded(hook, [&] { return light_operands(hook, operation, beta, a_layout, b_layout, d_layout); },
           handle, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout, method, space, bytes, stream))

// Each takes two of a convolution's three tensors, and gives the third.
#define HEADROOM_CONVOLUTION(name, input, output, weight) \
  HEADROOM_HOOK(name, (Data handle, Data alpha, Data first, Data x, Data second, Data y, Data how, int method, Data space, std::size_t bytes, Data beta, Data third, Data z), \
    recorded(hook, [&] { return convolution_operands(hook, input, output, weight); }, \
             handle, alpha, first, x, second, y, how, method, space, bytes, beta, third, z))
HEADROOM_CONVOLUTION(cudnnConvolutionForward, first, third, second)
HEADROOM_CONVOLUTION(cudnnConvolutionBackwardData, third, second, first)
HEADROOM_CONVOLUTION(cudnnConvolutionBackwardFilter, first, second, third)

HEADROOM_HOOK(cufftPlan1d, (int* plan, int x, int type, int batch), FftPlans::all().note(hook.forward(plan, x, type, batch), plan, {x}, batch))
HEADROOM_HOOK(cufftPlan2d, (int* plan, int x, int y, int type), FftPlans::all().note(hook.forward(plan, x, y, type), plan, {x, y}))
HEADROOM_HOOK(cufftPlan3d, (int* plan, int x, int y, int z, int type), FftPlans::all().note(hook.forward(plan, x, y, z, type), plan, {x, y, z}))
HEADROOM_HOOK(cufftPlanMany, (int* plan, int rank, int* sides, Data in, int in_step, int in_gap, Data out, int out_step, int out_gap, int type, int batch),
  FftPlans::all().note(hook.forward(plan, rank, sides, in, in_step, in_gap, out, out_step, out_gap, type, batch), plan, rank, sides, batch))
HEADROOM_HOOK(cufftMakePlan1d, (int plan, int x, int type, int batch, Data space), FftPlans::all().note(hook.forward(plan, x, type, batch, space), &plan, {x}, batch))
HEADROOM_HOOK(cufftMakePlan2d, (int plan, int x, int y, int type, Data space), FftPlans::all().note(hook.forward(plan, x, y, type, space), &plan, {x, y}))
HEADROOM_HOOK(cufftMakePlan3d, (int plan, int x, int y, int z, int type, Data space), FftPlans::all().note(hook.forward(plan, x, y, z, type, space), &plan, {x, y, z}))
HEADROOM_HOOK(cufftMakePlanMany, (int plan, int rank, int* sides, Data in, int in_step, int in_gap, Data out, int out_step, int out_gap, int type, int batch, Data space),
  FftPlans::all().note(hook.forward(plan, rank, sides, in, in_step, in_gap, out, out_step, out_gap, type, batch, space), &plan, rank, sides, batch))
HEADROOM_HOOK(cufftDestroy, (int plan), FftPlans::all().forget(hook.forward(plan), plan))

#define HEADROOM_FFT(from, to) [&] { return FftPlans::all().operands(plan, Element::from, Element::to); }
HEADROOM_HOOK(cufftExecC2C, (int plan, Data in, Data out, int way), recorded(hook, HEADROOM_FFT(complex64, complex64), plan, in, out, way))
HEADROOM_HOOK(cufftExecZ2Z, (int plan, Data in, Data out, int way), recorded(hook, HEADROOM_FFT(complex128, complex128), plan, in, out, way))
HEADROOM_HOOK(cufftExecR2C, (int plan, Data in, Data out), recorded(hook, HEADROOM_FFT(fp32, complex64), plan, in, out))
HEADROOM_HOOK(cufftExecC2R, (int plan, Data in, Data out), recorded(hook, HEADROOM_FFT(complex64, fp32), plan, in, out))
HEADROOM_HOOK(cufftExecD2Z, (int plan, Data in, Data out), recorded(hook, HEADROOM_FFT(fp64, complex128), plan, in, out))
HEADROOM_HOOK(cufftExecZ2D, (int plan, Data in, Data out), recorded(hook, HEADROOM_FFT(complex128, fp64), plan, in, out))
// clang-format on

}  // namespace headroom::spool

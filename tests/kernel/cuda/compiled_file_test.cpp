#include "machine/backends/cuda/compiled_file.hpp"

#include <gtest/gtest.h>

#include "analysis/model/text.hpp"
#include "machine/backends/cuda/ptx/instrument.hpp"
#include "support/scratch_folder.hpp"

namespace headroom {
namespace {

/// Every toolkit from 10.2 to 13 compiles for it.
constexpr int architecture = 75;

/// The parameter says whether nvcc compiles, or NVRTC.
class CudaFile : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) {
      nvcc_ = cuda::find_nvcc();
      if (!nvcc_) GTEST_SKIP() << "there is no nvcc";
      return;
    }
    try {
      compile("");
    } catch (const DeviceError& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  cuda::CompiledFile compile(const std::string& code, const std::string& name = "",
                             const std::string& macros = "") {
    return cuda::compile_file({folder_.write("k.cu", code), code, name, macros, {folder_.root()}},
                              architecture, nvcc_);
  }

  /// "f4x2*" is a pointer to two floats.
  static std::string declarations(const cuda::CompiledFile& file) {
    std::vector<std::string> kernels;
    for (const cuda::CompiledKernel& kernel : file.kernels) {
      std::vector<std::string> parts;
      for (const Parameter& each : kernel.signature.parameters) {
        const ValueType& type = each.element;
        parts.push_back(each.passing == Passing::unsupported
                            ? "unsupported"
                            : fmt::format("{}{}{}x{}{}", each.read_only ? "const " : "",
                                          "?fiu"[static_cast<int>(type.scalar)], type.lane_bytes,
                                          type.lanes(), each.passing == Passing::buffer ? "*" : ""));
      }
      kernels.push_back(
          fmt::format("{}({})", kernel.name, kernel.refusal.empty() ? join(parts, ", ") : "refused"));
    }
    return join(kernels, " ");
  }

  ScratchFolder folder_;
  std::optional<std::string> nvcc_;
};

TEST_P(CudaFile, SeesThroughTypedefsMacrosAndTemplates) {
  const char* code = R"(
    #include <cuda_runtime.h>
    #include <stdio.h>
    typedef REAL real;
    struct Pair { int key; float value; };
    namespace outer {
    template <class T>
    __global__ void k(const real* __restrict__ a, T* b, uchar4* c, Pair* d, float** e, std::uint16_t f, size_t n, float g[][3]) {
      b[0] = FLT_MAX;
    } })";
  EXPECT_EQ(declarations(compile(code, "", "#define REAL double\n")),
            "outer::k<float>(const f8x1*, f4x1*, u1x4*, ?1x8*, unsupported, u2x1, u8x1, f4x3*)");
}

TEST_P(CudaFile, TakesAWholeProgramAndNamesItsKernelsAsTheCompilerDoes) {
  folder_.write("util.h",
                "#pragma once\n#include <absent_library.h>\n#define SIDE 8\nvoid log(Library* to);\n");
  const cuda::CompiledFile file = compile(R"(
    #include "util.h"
    #define MAKE(name) extern "C" __global__ void name(int* p) { *p = 1; }
    MAKE(by_macro)
    #if 0
    __global__ void unused(int* p) {}
    #endif
    template <unsigned N> static __global__ void tiled(float* p) { p[threadIdx.y] = N; }
    int main() { removedFromCuda(); tiled<2 * SIDE><<<1, dim3(SIDE, 4)>>>(nullptr); })");
  ASSERT_EQ(declarations(file), "tiled<16>(f4x1*) by_macro(i4x1*)");
  EXPECT_EQ(file.kernels[0].launch->block, (Dimensions{8, 4, 1}));
  const IndexUse use = cuda::index_use_of(ptx::part_for(file.module, file.kernels[0].signature.symbol), file);
  EXPECT_TRUE(use.thread_axes == 2 && use.block_axes == 0 && !use.dynamic_shared);
  EXPECT_TRUE(contains(file.notes.at(0), "absent_library.h"));
}

TEST_P(CudaFile, ShowsTheFirstErrorAtTheUsersLineWithAFlag) {
  try {
    compile("__global__ void k(float* p) {\n  p[0] = TILE;\n}");
    FAIL() << "it compiled";
  } catch (const InputError& error) {
    EXPECT_TRUE(contains(error.what(), "k.cu(2)") && contains(error.what(), "-D TILE=")) << error.what();
  }
}

TEST_P(CudaFile, AsksForTheNumbersOfATemplateThatNothingLaunches) {
  const char* code = "template <int N> __global__ void k(int* p) { *p = N; }";
  EXPECT_TRUE(contains(compile(code).kernels.at(0).refusal, "--name 'k<...>'"));
  EXPECT_EQ(declarations(compile(code, "k<3>")), "k<3>(i4x1*)");
}

TEST_P(CudaFile, PtxasAcceptsTheInstrumentedCopy) {
  const auto assembler = cuda::find_nvcc();
  if (!assembler) GTEST_SKIP() << "there is no ptxas";
  const cuda::CompiledFile file = compile(R"(
    #include <assert.h>
    __device__ float table[100];
    __constant__ float weights[8];
    __device__ __noinline__ float pick(const float* from, int i) { return from[i] + table[i] + weights[i]; }
    __global__ void __launch_bounds__(1024, 1) k(float* a, int n) {
      extern __shared__ float staged[];
      float own[20], many[80];
      for (int i = 0; i < 20; ++i) own[i] = a[i];
      for (int i = 0; i < 80; ++i) many[i] = a[i * n];
      staged[threadIdx.x] = own[n];
      __syncthreads();
      assert(n > 0);
      if (n == 7) printf("seven");
      atomicAdd(a, pick(staged, n) + pick(a, n));
      for (int i = 0; i < 80; ++i) a[i * n + 1] = many[i];
    })");
  const ptx::Module part = ptx::part_for(file.module, file.kernels.at(0).signature.symbol);
  EXPECT_GT(cuda::spills_in(cuda::assemble(*assembler, part.printed(), "75", false).report, part), Bytes(0));
  EXPECT_NO_THROW(cuda::assemble(*assembler, ptx::instrument(part, {true, false}, 64).text, "75", true));
}

INSTANTIATE_TEST_SUITE_P(Compilers, CudaFile, testing::Bool(),
                         [](const auto& compiler) { return compiler.param ? "nvcc" : "nvrtc"; });

}  // namespace
}  // namespace headroom

#include "machine/source/launches.hpp"

#include <gtest/gtest.h>

#include "analysis/model/text.hpp"
#include "machine/source/host_code.hpp"
#include "machine/source/tokens.hpp"
#include "support/scratch_folder.hpp"

namespace headroom {
namespace {

/// "k<8> 16x16x1".
std::string first_launch(const std::string& code, const std::string& macros = "",
                         const std::string& wanted = "") {
  const LaunchedKernel kernel = launched_kernels({{"k.cu", code}}, macros, wanted).at(0);
  const auto block = kernel.launch.value_or(OwnLaunch{}).block;
  return (kernel.instances.empty() ? "none" : kernel.instances[0]) +
         (block ? fmt::format(" {}x{}x{}", (*block)[0], (*block)[1], (*block)[2]) : "");
}

TEST(OwnLaunch, ReadsTheBlockWhereTheTextFixesIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"int main() { k<<<(n + 127) / 128, 128>>>(p); }", "k 128x1x1"},
      {"#define T 16\nvoid f() { dim3 g(n), b(T, T / 2); k<<<g, b, 0, s>>>(p); }", "k 16x8x1"},
      {"#define UP(a, b) (((a) + (b) - 1) / (b))\nvoid f() { k << <1, UP(100, 32u) * 1>> >(p); }", "k 4x1x1"},
      {"const int t = 1 << 6; void f() { dim3 b; b.x = t; b.y = 2; k<<<n >> 6, b>>>(p); }", "k 64x2x1"},
      {"void f() { dim3 b = dim3(4, (int)2, 3); auto run = &k; run<<<1, b>>>(p); }", "k 4x2x3"},
      {"void e() { int t = 32; } int t = 96; void f() { if (x) { int t = 1; } k<<<1, t>>>(p); }", "k 96x1x1"},
      // None of these is known before the program runs.
      {"int t = 96; void f(int t) { k<<<1, t>>>(p); }", "k"},
      {"void f() { int t = 0; best(&t); k<<<1, t>>>(p); }", "k"},
      {"void f() { for (int t = 32; t < 512; t *= 2) { k<<<1, t>>>(p); } }", "k"},
      {"#if A\n#define T 8\n#else\n#define T 9\n#endif\nvoid f() { k<<<1, T>>>(p); }", "k"},
      {"#define T T + T\nvoid f() { k<<<1, T>>>(p); k<<<1, 4096>>>(p); }", "k"},
  };
  for (const auto& [host, expected] : cases)
    EXPECT_EQ(first_launch("__global__ void k(float* p) {}\n" + std::string(host)), expected) << host;
}

TEST(OwnLaunch, GivesATemplateItsArguments) {
  const std::string code = R"(
    template <class T, unsigned BlockSize, bool exact> __global__ void sum(T* p) {}
    template <class T> void run(int threads) {
      sum<T, 512, true><<<1, threads>>>(p);
      sum<T, HALF, false><<<1, threads>>>(p);
    })";
  EXPECT_EQ(first_launch(code), "sum<float, 512, true> 512x1x1");
  EXPECT_EQ(first_launch(code, "#define HALF 256\n"), "sum<float, 256, false> 256x1x1");
  EXPECT_EQ(first_launch(code, "", "sum<int, 64, true>"), "sum<int,64,true> 64x1x1");
  EXPECT_EQ(first_launch("template <int N> __global__ void k() {}"), "none");
}

TEST(OwnLaunch, KeepsConstantArguments) {
  const auto kernels = launched_kernels({{"k.cu",
                                          "__global__ void k(float* p, int n, float a) {}\nconst int N = 7 / "
                                          "2;\nvoid f() { k<<<1, 1>>>(p, N, 0.5f); }"}},
                                        "", "");
  EXPECT_EQ(kernels.at(0).launch->arguments, (std::vector<std::optional<double>>{std::nullopt, 3, 0.5}));
  EXPECT_EQ(kernels[0].launch->source.line, 3);
}

TEST(HostCode, GoesUnlessDeviceCodeReachesIt) {
  const std::string code = R"(#define BOTH __host__ __device__
    std::vector<int> inputs; const int width = 4, unused = 5; struct Timer { void start(); };
    void Timer::start() { puts("} __global__"); }
    constexpr int twice(int x) { return 2 * x; }
    BOTH int half(int x) { return x / 2; }
    namespace n { __global__ void k(int* p) { p[0] = twice(width); } void run() { k<<<1, 1>>>(0); } }
    template void run<int>();
    int main() {
    #if 1
    #endif
    })";
  const std::string left = without_host_code({{"k.cu", code}}).back().code;
  EXPECT_EQ(std::count(left.begin(), left.end(), '\n'), std::count(code.begin(), code.end(), '\n'));
  EXPECT_EQ(
      spelled(tokens_of(left)),
      "#define BOTH __host__ __device__ const int width=4,unused=5;constexpr int twice(int x){return 2*x;}"
      "BOTH int half(int x){return x/2;}namespace n{__global__ void k(int*p){p[0]=twice(width);}}#if "
      "1#endif");
}

TEST(SourceUnit, FindsHeadersAndLaunchesAroundAFileButNotOutsideItsRepository) {
  const ScratchFolder folder;
  folder.write("include/foreign.h", "");
  folder.write("project/.git/HEAD", "");
  folder.write("project/Common/help.h", "#include <more.h>");
  folder.write("project/src/include/more.h", "");
  folder.write("project/src/other.cu", "void f() { k<<<1, 2>>>(); }");
  const std::string runner =
      folder.write("project/src/run.cu", "#include \"kernels/k.cuh\"\nvoid f() { k<<<1, 64>>>(); }");
  const std::string code = "#include <help.h>\n#include \"foreign.h\"\n__global__ void k() {}";
  const std::string path = folder.write("project/src/kernels/k.cuh", code);
  const std::vector<std::string> found = folders_beside({path, code}, {});
  ASSERT_EQ(found.size(), 2U);
  EXPECT_TRUE(ends_with(found[0], "/Common") && ends_with(found[1], "/src/include"));
  EXPECT_TRUE(ends_with(unit_that_includes(path, {}).value().back().path, "/run.cu"));
}

}  // namespace
}  // namespace headroom

#include <gtest/gtest.h>

#include <random>

#include "analysis/model/text.hpp"
#include "machine/kernel/plan.hpp"
#include "machine/source/host_code.hpp"
#include "machine/source/launches.hpp"

namespace headroom {
namespace {

std::string declaration(const KernelText& kernel) {
  std::vector<std::string> parameters;
  for (const DeclaredParameter& each : kernel.parameters) parameters.push_back(each.type + "|" + each.name);
  return fmt::format("{}({})", kernel.name, join(parameters, ", "));
}

TEST(KernelSource, ReadsDeclarationsAsPeopleWriteThem) {
  const std::pair<const char*, const char*> cases[] = {
      {"__global__ void k(const float *__restrict__ a, unsigned int n = 4) {}",
       "k(const float*|a, unsigned int|n)"},
      {"extern \"C\" void __global__ __launch_bounds__(256, 2)\nk(float a[], /* count, */ int n) {}",
       "k(float*|a, int|n)"},
      {"// __global__ void old(int) {}\n__global__ void k(int);\n__global__ void k(int) {}", "k(int|)"},
      {"namespace a { namespace b {} template <class T, int U = 4> __global__ void k(P<T, 2>* p) {} }",
       "a::k<float>(P<T,2>*|p)"},
      {"kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global int* p) {}", "k(global int*|p)"},
      {"__global__ void kernel(float* kernel) { printf(\"__global__ void x() {\"); }",
       "kernel(float*|kernel)"},
      {"\xEF\xBB\xBF__global__\xC2\xA0void k(int\xC2\xA0n)\r\n{\r\n}\r\n", "k(int|n)"},
  };
  for (const auto& [code, expected] : cases)
    EXPECT_EQ(declaration(find_kernel(pasted_code(code), split(expected, '(')[0])), expected) << code;
}

TEST(KernelSource, KeepsEachKernelsHabitsApart) {
  const char* code = R"(
    __device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }
    __global__ void flat(int* p) { extern __shared__ int s[]; p[column()] = gridDim.x; }
    __global__ void plane(int* p) { p[column()] = blockIdx.y; })";
  const KernelText flat = find_kernel(code, "flat");
  const KernelText plane = find_kernel(code, "plane");
  EXPECT_TRUE(flat.dimensions == 1 && flat.uses_block_index && flat.uses_grid_size && flat.dynamic_shared);
  EXPECT_TRUE(plane.dimensions == 2 && !plane.uses_grid_size && !plane.dynamic_shared);
  EXPECT_TRUE(find_kernel(code, "by_a_macro").uses_block_index);
}

TEST(KernelSource, AnyTextIsRead) {
  const std::vector<std::string> pieces = {
      "__global__ ", "kernel ",    "void ", "k",  "(",  ")",  "{",  "}", "<", ">",    ",",
      "template ",   "namespace ", "\"",    "/*", "//", "\n", "\\", "=", "[", "int ", ";"};
  std::mt19937 random(7);
  int found = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string code =
        "#define B 8\ntemplate <class T> __global__ void k(int n) { } void f() { dim3 b(B, 2); k<int><<<1, "
        "b>>>(B); }";
    for (int edit = 0; edit < 3; ++edit)
      code.insert(random() % code.size(), pieces[random() % pieces.size()]);
    found += find_kernel(code, "k").parameters.empty() ? 0 : 1;
    launched_kernels({{"k.cu", code}}, "", "");
    EXPECT_EQ(without_host_code({{"k.cu", code}}).back().code.size(), code.size());
  }
  EXPECT_GT(found, 100);
}

TEST(KernelPlan, NIsExactlyTheElementsOfTheNearestSquare) {
  Plan plan;
  plan.rank = 2;
  for (const auto& [n, width] : {std::pair{4096, 64}, {8192, 128}, {1000, 40}, {1009, 1009}}) {
    EXPECT_EQ(size_of_n(plan, n).sides[0], width);
    EXPECT_EQ(size_of_n(plan, n).elements(), n);
  }
  plan.fixed_sides[0] = 100;
  EXPECT_EQ(size_of_n(plan, 300).sides[1], 3);
  EXPECT_THROW(size_of_n(plan, 250), InputError);
}

TEST(KernelContents, ANumberBecomesTheNearestShortFloat) {
  const ValueType type{Scalar::floating, 2, 2};
  const std::tuple<const char*, double, int> cases[] = {
      {"half*", 0, 0},           {"half*", 1, 0x3C00},          {"half*", -2.5, 0xC100},
      {"half*", 0.1, 0x2E66},    {"half*", 65504, 0x7BFF},      {"half*", 6e-8, 1},
      {"half*", 2047.9, 0x6800}, {"__nv_bfloat16*", 1, 0x3F80}, {"__nv_bfloat16*", 1e5, 0x47C3}};
  for (const auto& [name, value, bits] : cases) {
    const Contents contents({"p", name, Passing::buffer, false, type}, {Fill::Kind::constant, value}, 3);
    EXPECT_EQ(lane_value(type, contents.image({0, 1}, false, 1), 0), bits) << name << value;
    EXPECT_NE(lane_value(type, contents.image({0, 1}, true, 1), 0), bits) << name << value;
  }
  EXPECT_FALSE(short_float_bits({"p", "half*", Passing::buffer, false, type}, 65520));
}

TEST(KernelContents, AlteredDataDifferInEveryLaneAndAnyStretchMatchesTheWhole) {
  const ValueType types[] = {{Scalar::floating, 2, 2},
                             {Scalar::floating, 4, 16},
                             {Scalar::floating, 8, 8},
                             {Scalar::signed_integer, 1, 1},
                             {Scalar::unsigned_integer, 8, 8}};
  for (const ValueType& type : types) {
    const Contents contents({"p", "", Passing::buffer, false, type}, {}, 3);
    const Lanes whole{-100, Contents::period + 100};
    const Image usual = contents.image(whole, false, 1);
    const Image altered = contents.image(whole, true, 1);
    for (std::int64_t lane = 0; lane < whole.count(); ++lane)
      ASSERT_FALSE(same_bits(type, usual, altered, lane));
    const Image tail = contents.image({whole.end - 200, whole.end}, false, 1);
    EXPECT_TRUE(std::equal(tail.rbegin(), tail.rend(), usual.rbegin()));
  }
}

}  // namespace
}  // namespace headroom

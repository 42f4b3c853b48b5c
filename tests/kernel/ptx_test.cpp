#include <gtest/gtest.h>

#include <random>

#include "analysis/model/text.hpp"
#include "machine/backends/cuda/ptx/recording.hpp"
#include "machine/system/files.hpp"

namespace headroom::ptx {
namespace {

Module module_from(const std::string& text) {
  return read_module(text, [](const std::string& path) { return path == "scale.cu"; });
}

std::string scale_text() { return read_file("tests/kernel/scale.ptx", kibibytes(8)); }

std::vector<Statement> statements(const std::string& code) {
  return *module_from(".target sm_90\n.entry k() {" + code + "}").find("k")->body;
}

/// One warp's run through `scale`, as its instrumented copy would record it.
class ScaleRecording : public testing::Test {
 protected:
  static constexpr std::uint64_t input = 1 << 20;
  static constexpr std::uint64_t output = 2 << 20;
  static constexpr std::uint64_t tile = 1 << 30;

  void log(std::uint32_t site, std::uint64_t first, std::uint64_t step, std::uint32_t skipped = 0) {
    Record& record = records_.emplace_back(Record{site, 0, UINT32_MAX, skipped});
    for (int lane = 0; lane < warp_threads; ++lane) record.addresses[lane] = first + lane * step;
  }

  CountEnd tell() {
    Recording recording{{input, output},
                        {{input - 64, input + 256}, {output, output + 256}, {tile, tile + 64}},
                        std::vector<Runs>(copy_.stretches.size(), {1, 32, 0})};
    for (const Record& record : records_) recording.records.push_back(&record);
    return tell_tally(copy_, {"scale.cu"}, recording, tally_);
  }

  LineCounts line(int number) { return tally_.sums(tally_.line({"scale.cu", number})); }

  const Instrumented copy_ = instrument(part_for(module_from(scale_text()), "scale"), {true, true}, 16);
  std::vector<Record> records_;
  Tally tally_{{"in", "out"}};
};

TEST_F(ScaleRecording, CountsEachLineAsTheMachineCodeRunsIt) {
  log(0, input - 4, 8);
  for (std::uint32_t word = 0; word < 4; ++word) log(1 + word, tile + std::uint64_t{4} * word, 0);
  log(5, output, 8);
  ASSERT_EQ(tell(), CountEnd::finished);
  // The library's load belongs to the line that called it.
  EXPECT_EQ(line(4).accesses.at(0).array, "in");
  EXPECT_EQ(line(4).accesses[0].sectors, 9);
  EXPECT_EQ(line(5).flops.at({DataType::fp32}), Flops(32 * (1 + 1 + 2 + 10)));
  EXPECT_EQ(line(5).special, 32);
  // Four aligned neighbours are one load, and the product is fused with its sum.
  EXPECT_TRUE(line(5).accesses.at(0).width == 16 && line(5).accesses[0].requests == 1);
  EXPECT_EQ(line(5).instructions, 1 + 1 + 1 + 10);
  EXPECT_EQ(line(6).accesses.at(0).width, 8);
  EXPECT_EQ(line(3).branches, 1);
}

TEST_F(ScaleRecording, BlamesAnOverrunOnItsOwnBufferEvenInsideAnother) {
  log(0, output, 4, UINT32_MAX);
  ASSERT_EQ(tell(), CountEnd::finished);
  EXPECT_EQ(tally_.result().footprints.at(0).end, output - input + 128);
}

TEST_F(ScaleRecording, EndsAtAnAccessThatNoLongerBufferWouldMend) {
  log(1, tile, 4, 0xFFFF0000);
  EXPECT_EQ(tell(), CountEnd::shared_overrun);
  records_.clear();
  log(5, output + 4, 8, UINT32_MAX);
  EXPECT_EQ(tell(), CountEnd::misaligned);
}

TEST(Ptx, APartHoldsOnlyWhatItsKernelReaches) {
  const Module part = part_for(module_from(scale_text()), "scale");
  ASSERT_EQ(part.definitions.size(), 1U);
  EXPECT_EQ(part.definitions[0].parameters.size(), 2U);
  EXPECT_EQ(module_from(part.printed()).printed(), part.printed());
}

TEST(Ptx, CountsMatrixInstructionsAndPackedHalves) {
  const std::pair<const char*, const char*> cases[] = {
      {"wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 a, b, c, d;", "tensor-fp16 8192"},
      {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 a, b, c, d;", "tensor-tf32 2048"},
      {"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 a, b, c, d;", "tensor-int8 8192"},
      {"wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 a, b, c;", "tensor-bf16 65536"},
      {"{fma.rn.f16x2 a, b, c, d;}", "fp16 128"},
  };
  for (const auto& [code, expected] : cases) {
    const std::vector<InstructionWork> all = work_of(statements(code));
    const InstructionWork& work = all.at(all.size() / 2);
    EXPECT_EQ(fmt::format("{} {}", name_of(work.precision), work.flops * warp_threads), expected);
  }
}

TEST(Ptx, RefusesWhatItCannotFollow) {
  for (const char* code : {"call (r), malloc, (p);", "call %rd1, (p), prototype;",
                           "cp.async.bulk.global.shared [a], [b], 16;"}) {
    const Module module = module_from(
        fmt::format(".target sm_90\n.address_size 64\n.extern .func malloc();\n.entry k() {{{}}}", code));
    EXPECT_THROW(instrument(module, {}, 32), InputError) << code;
  }
}

TEST(Ptx, AnyTextIsInstrumentedOrRefused) {
  const std::string whole = scale_text();
  std::mt19937 random(3);
  int instrumented = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text = whole;
    for (int edit = 0; edit < 3; ++edit) text.erase(random() % text.size(), random() % 12);
    try {
      instrumented +=
          instrument(part_for(module_from(text), "scale"), {true, true}, 32).sites.empty() ? 0 : 1;
    } catch (const InputError&) {
      continue;
    }
  }
  EXPECT_GT(instrumented, 100);
}

}  // namespace
}  // namespace headroom::ptx

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/documents/documents.hpp"
#include "analysis/explain/saved_kernel.hpp"
#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/occupancy.hpp"
#include "analysis/predict/parts.hpp"
#include "analysis/present/text.hpp"
#include "analysis/present/words/words.hpp"
#include "diagnose/test_devices.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

constexpr double elements = 1 << 26;
constexpr ByteRate tuned_kernel_rate = gigabytes_per_second(900);

DeviceProfile cuda_gpu() {
  DeviceProfile gpu = listed_gpu();
  gpu.id = "cuda:0";
  gpu.spec.compute_capability = "8.9";
  gpu.spec.max_clock = megahertz(1950);
  gpu.spec.compute_peaks[{DataType::fp64}] = {FlopRate(50e12 / 64), "test"};
  return gpu;
}

DeviceProfile opencl_cpu() {
  DeviceProfile cpu = listed_cpu();
  cpu.id = "opencl:0";
  cpu.spec.peak.reset();
  cpu.spec.compute_peaks[{DataType::fp32}] = {FlopRate(1e12), "test"};
  return cpu;
}

AccessCounts in_order(Space space, AccessKind kind, double threads, int width = 4) {
  const double requests = threads / warp_threads;
  const double sectors = requests * width;
  const double passes = requests * std::ceil(width / 4.0);
  return {space, kind, width, "a", requests, threads, sectors, sectors, sectors, passes, passes};
}

LineCounts line_of(int number, double thread_instructions, std::vector<AccessCounts> accesses = {}) {
  LineCounts line = {{"k.cu", number}, thread_instructions / warp_threads, thread_instructions};
  line.accesses = std::move(accesses);
  return line;
}

/// Line 1 loads an element, and line 2 stores it.
KernelCounts copying(int width = 4) {
  KernelCounts counts;
  counts.read = counts.written = counts.read_in_sectors = counts.written_in_sectors = Bytes(elements * width);
  counts.threads = elements;
  counts.resources = {256, 16};
  counts.lines = {line_of(1, elements * 6, {in_order(Space::global, AccessKind::load, elements, width)}),
                  line_of(2, elements * 2, {in_order(Space::global, AccessKind::store, elements, width)})};
  return counts;
}

KernelCounts with_line(LineCounts line) {
  KernelCounts counts = copying(16);
  counts.lines.push_back(std::move(line));
  return counts;
}

/// It took `slowdown` times as long as the tuned kernel.
Verdict verdict_of(const KernelCounts& counts, double slowdown, const DeviceProfile& device = cuda_gpu()) {
  const Seconds tuned = counts.needed() / tuned_kernel_rate;
  Observation seen;
  seen.bytes = counts.needed();
  seen.time = tuned * slowdown;
  seen.timing = Timing::device;
  seen.timed_by_headroom = true;
  seen.counts = std::make_shared<const KernelCounts>(counts);
  seen.grid = counts.threads / counts.resources.block;
  return worded(judge(seen, device, of_yardstick("copy", tuned, {}, counts.needed(), device.spec)));
}

std::string first_cause(const Verdict& verdict) {
  if (verdict.findings.empty()) return "none";
  const Finding& first = verdict.findings.front();
  return first.source ? fmt::format("{} at {}", first.id, first.source->line) : first.id;
}

KernelCounts transposing() {
  KernelCounts counts = copying();
  AccessCounts& stores = counts.lines[1].accesses[0];
  stores.sectors = stores.passes = elements;
  return counts;
}

KernelCounts conflicting() {
  AccessCounts column = in_order(Space::shared, AccessKind::load, elements * 16);
  column.passes *= 32;
  return with_line(line_of(7, elements * 32, {column}));
}

TEST(CountedKernel, AHealthyOneGetsNoCauseAndNoHedge) {
  const Verdict verdict = verdict_of(copying(), 1.05);
  EXPECT_EQ(verdict.outcome, Outcome::at_limit);
  EXPECT_EQ(first_cause(verdict), "none");
  EXPECT_FALSE(contains(verdict_of(copying(), 5).summary, "unless"));
}

TEST(CountedKernel, ArithmeticPutsItOnTheRoofline) {
  LineCounts loop = line_of(3, elements * 4000);
  loop.flops[{DataType::fp32}] = Flops(elements * 8000);
  const Verdict verdict = verdict_of(with_line(loop), 5);
  EXPECT_EQ(verdict.outcome, Outcome::at_limit);
  EXPECT_EQ(verdict.flops, Flops(elements * 8000));
  EXPECT_EQ(verdict_of(with_line(loop), 20).outcome, Outcome::headroom);
  EXPECT_EQ(verdict_of(with_line(loop), 2).outcome, Outcome::unknown);
}

TEST(CountedKernel, IntegerWorkIsALimitToo) {
  EXPECT_EQ(verdict_of(with_line(line_of(3, elements * 4000)), 7).outcome, Outcome::at_limit);
}

TEST(CountedKernel, ARateFarOverTheTunedKernelsIsNeverAtTheLimit) {
  for (const DeviceProfile& device : {cuda_gpu(), opencl_cpu()})
    EXPECT_EQ(verdict_of(copying(), 0.2, device).outcome, Outcome::unknown);
}

TEST(CountedKernel, NamesEachFaultOfMemoryAtItsLine) {
  EXPECT_EQ(first_cause(verdict_of(transposing(), 3)), "uncoalesced at 2");
  EXPECT_EQ(first_cause(verdict_of(copying(1), 2.5)), "narrow-access at 1");
  EXPECT_EQ(first_cause(verdict_of(copying(), 20)), "none");
  EXPECT_EQ(first_cause(verdict_of(conflicting(), 2.6)), "bank-conflicts at 7");

  LineCounts product =
      line_of(5, elements * 3000, {in_order(Space::global, AccessKind::load, elements * 1000)});
  product.accesses[0].block_sectors /= 32;
  product.flops[{DataType::fp32}] = Flops(elements * 1000);
  EXPECT_EQ(first_cause(verdict_of(with_line(product), 8)), "no-reuse at 5");

  AccessCounts sum = in_order(Space::global, AccessKind::atomic, elements);
  sum.on_one_address = elements;
  EXPECT_EQ(first_cause(verdict_of(with_line(line_of(6, elements, {sum})), 25)), "atomic-contention at 6");
}

TEST(CountedKernel, NamesEachFaultOfTheCodeAtItsLine) {
  KernelCounts cramped = copying(8);
  cramped.resources = {64, 16, kibibytes(40)};
  EXPECT_EQ(first_cause(verdict_of(cramped, 3)), "low-occupancy at 1");

  const KernelCounts indexed =
      with_line(line_of(4, elements * 400, {in_order(Space::local, AccessKind::store, elements * 200)}));
  EXPECT_EQ(first_cause(verdict_of(indexed, 4)), "register-spills at 4");

  LineCounts branch = line_of(8, elements);
  branch.branches = branch.divergent = branch.instructions;
  KernelCounts parted = with_line(branch);
  parted.lines.push_back(line_of(9, elements * 1000));
  parted.lines.back().instructions *= 8;
  EXPECT_EQ(first_cause(verdict_of(parted, 9)), "divergence at 8");

  LineCounts stray = line_of(3, elements * 50);
  stray.flops[{DataType::fp64}] = Flops(elements * 100);
  KernelCounts doubles = with_line(stray);
  EXPECT_EQ(first_cause(verdict_of(doubles, 4)), "wide-type at 3");
  doubles.holds_doubles = true;
  EXPECT_EQ(verdict_of(doubles, 4).outcome, Outcome::at_limit);
}

TEST(CountedKernel, ArithmeticThatIsNoProductIsNotSentToTheTensorCores) {
  DeviceProfile gpu = cuda_gpu();
  gpu.spec.compute_peaks[{DataType::tf32, true}] = {FlopRate(400e12), "test"};
  LineCounts loop = line_of(3, elements * 4000);
  loop.flops[{DataType::fp32}] = Flops(elements * 8000);
  EXPECT_EQ(first_cause(verdict_of(with_line(loop), 20, gpu)), "none");
}

TEST(CountedKernel, ACpuHasNoBanks) {
  for (const Finding& finding : verdict_of(conflicting(), 50, opencl_cpu()).findings)
    EXPECT_NE(finding.id, "bank-conflicts");
}

Verdict by_shares(const Utilisation& used, double rate = 1e10, const DeviceProfile& device = cuda_gpu()) {
  Observation seen;
  seen.bytes = Bytes(1e9);
  seen.time = Seconds(1e9 / rate);
  seen.tool = "a profiler";
  seen.utilisation = used;
  return worded(judge(seen, device));
}

TEST(ProfiledKernel, BusyLoadUnitsAreNoLimitAndOnlyReplaysAreUncoalesced) {
  EXPECT_EQ(by_shares({0.01, 0.9, 0.9}).outcome, Outcome::headroom);
  EXPECT_EQ(first_cause(by_shares({0.01, 0.9, 0.9})), "no-reuse");
  EXPECT_EQ(first_cause(by_shares({0.01, 0.9, 0.7})), "no-reuse");
  EXPECT_EQ(first_cause(by_shares({0.01, 0.99, 0.06})), "uncoalesced");
}

TEST(ProfiledKernel, AJetsonsShareOfItsMemoryComesFromTheBytes) {
  EXPECT_EQ(by_shares({{}, 0.3, 0.2}, 85e9, listed_jetson()).outcome, Outcome::at_limit);
  EXPECT_EQ(by_shares({{}, 0.3, 0.2}, 30e9, listed_jetson()).outcome, Outcome::headroom);
}

TEST(CountedKernel, OccupancyFollowsTheScarcestResource) {
  DeviceSpec spec;
  spec.compute_capability = "9.0";
  EXPECT_EQ(occupancy_of({256, 32}, spec)->threads, 2048);
  EXPECT_EQ(occupancy_of({256, 33}, spec)->threads, 1536);
  EXPECT_EQ(occupancy_of({256, 168}, spec)->enough, 128);
  EXPECT_EQ(occupancy_of({32, 16}, spec)->limit, OccupancyLimit::blocks);
  EXPECT_EQ(occupancy_of({128, 16, kibibytes(100)}, spec)->threads, 256);
  EXPECT_FALSE(occupancy_of({1024, 128}, spec));
  EXPECT_FALSE(occupancy_of({256, 32}, DeviceSpec()));
}

Answer saved_answer(const std::string& name, const KernelCounts& counts, double slowdown) {
  const Seconds tuned = counts.needed() / tuned_kernel_rate;
  Answer answer;
  answer.devices = {cuda_gpu()};
  answer.verdicts.emplace_back().label = name;
  answer.kernel = KernelSummary{name, {{elements, counts.needed(), tuned * slowdown, {}, tuned}}};
  answer.kernel->counts = std::make_shared<const KernelCounts>(counts);
  return answer;
}

TEST(CountedKernel, SeveralAreSavedJudgedAgainAndSetSideBySide) {
  const std::string json =
      to_json(side_by_side({saved_answer("naive", transposing(), 3), saved_answer("tiled", copying(), 1)}));
  const Answer again = *judged_again(std::get<Answer>(parse_document(json, "it")));
  EXPECT_EQ(again.summary, "Of 2 kernels, 1 has headroom and 1 is at the limit.");
  EXPECT_TRUE(contains(answer_text(again, {}), "uncoalesced, line 2")) << answer_text(again, {});

  KernelCounts damaged = copying();
  damaged.lines[0].accesses[0].requests = -1;
  EXPECT_THROW(parse_document(to_json(saved_answer("k", damaged, 1)), "it"), InputError);
}

KernelCounts random_counts(std::mt19937& engine) {
  const auto below = [&](unsigned count) { return static_cast<int>(engine() % count); };
  const auto up_to = [&](double most) { return below(3) == 0 ? 1 : std::pow(most, below(101) / 100.0); };
  KernelCounts counts = copying(1 << below(5));
  counts.resources = {1 + below(1024), below(256), Bytes(up_to(1e5)), Bytes(below(4) == 0 ? up_to(1e3) : 0)};
  for (int number = 3; below(4) != 0; ++number) {
    AccessCounts access = in_order(static_cast<Space>(below(4)), static_cast<AccessKind>(below(3)),
                                   elements * up_to(1e4) / 100, 1 << below(5));
    access.sectors *= up_to(8);
    access.passes *= up_to(32);
    if (access.is(Space::global, AccessKind::atomic)) access.on_one_address = access.threads / up_to(1e6);
    LineCounts& line = counts.lines.emplace_back(line_of(number, access.threads * up_to(30), {access}));
    line.instructions *= up_to(32);
    line.branches = line.instructions / 4;
    line.divergent = line.branches / up_to(100);
    line.special = below(4) == 0 ? line.thread_instructions / 10 : 0;
    if (below(2) == 0) line.flops[{static_cast<DataType>(below(4))}] = Flops(line.thread_instructions);
  }
  return counts;
}

TEST(CountedKernel, AnyCountsKeepThePromisesOfAFinding) {
  std::mt19937 engine(1);
  for (int trial = 0; trial < 600; ++trial) {
    const Verdict verdict = verdict_of(random_counts(engine), std::pow(1000, (trial % 100) / 100.0),
                                       trial % 3 == 0 ? opencl_cpu() : cuda_gpu());
    const std::string text = verdict_text(verdict, {});
    SCOPED_TRACE(text);
    for (const char* garbage : {" nan", "-nan", " inf ", "infx", "inf%", ", unless arithmetic"})
      ASSERT_FALSE(contains(text, garbage));
    ASSERT_LE(verdict.expected->low, verdict.expected->high);
    Seconds saved;
    for (const Finding& finding : verdict.findings) {
      ASSERT_FALSE(finding.message.empty() || finding.fix.empty());
      ASSERT_EQ(finding.confirm.empty(), finding.certainty == Certainty::shown);
      if (!finding.source) continue;
      ASSERT_EQ(verdict.outcome, Outcome::headroom);
      ASSERT_GT(*finding.saving, Seconds(0));
      saved += *finding.saving;
    }
    if (saved > Seconds(0)) {
      ASSERT_GE((*verdict.time - saved) * 1.001, verdict.expected->low);
    }
  }
}

TEST(CountedKernel, SlowerNeverGivesABetterVerdict) {
  std::mt19937 engine(2);
  for (int trial = 0; trial < 25; ++trial) {
    const KernelCounts counts = random_counts(engine);
    bool slow = false;
    for (int step = 0; step < 20; ++step) {
      const Outcome outcome = verdict_of(counts, std::pow(1.6, step)).outcome;
      ASSERT_TRUE(!slow || outcome == Outcome::headroom) << trial;
      slow = outcome == Outcome::headroom;
    }
  }
}

}  // namespace
}  // namespace headroom

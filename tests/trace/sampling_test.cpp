// Counters that were sampled during a run: sharing them among kernels, and the verdicts that follow.

#include <gtest/gtest.h>

#include <random>

#include "analysis/ingest/counter_samples.hpp"
#include "analysis/judge/program/sampled_kernels.hpp"
#include "diagnose/test_devices.hpp"
#include "trace/simulated_program.hpp"

namespace headroom {
namespace sampling_test {
namespace {

constexpr Nanos interval = 40'000;
constexpr auto dram_read = static_cast<std::size_t>(Sampled::dram_read);
constexpr auto fma = static_cast<std::size_t>(Sampled::fma);

/// Kernels with known counters, and the samples that a GPU would take of them.
struct SampledRun {
  SampledRun() { trace.facts.devices.emplace_back(); }

  std::uint32_t kernel(const std::string& name, double bytes_a_nanosecond, double fma_percent) {
    trace.work_types.push_back({WorkKind::kernel, name, 0, 256, std::nullopt, false, {100, 1, 1}});
    rates.emplace_back(bytes_a_nanosecond, fma_percent);
    return static_cast<std::uint32_t>(rates.size() - 1);
  }

  void run(std::uint32_t type, Nanos start, Nanos length) {
    TracedWork& work = trace.work.emplace_back();
    work.start = start;
    work.end = start + length;
    work.amount = 100;
    work.type = type;
  }

  std::vector<CounterSample> samples() const {
    std::vector<CounterSample> all;
    for (Nanos start = 0; start < trace.work.back().end; start += interval) {
      CounterSample& sample = all.emplace_back(CounterSample{start, start + interval});
      for (const TracedWork& work : trace.work) {
        const auto time = static_cast<double>(
            std::max<Nanos>(0, std::min(work.end, sample.end) - std::max(work.start, start)));
        sample.values[dram_read] += static_cast<float>(rates[work.type].first * time);
        sample.values[fma] += static_cast<float>(rates[work.type].second * time / interval);
      }
    }
    return all;
  }

  Timeline trace;
  std::vector<std::pair<double, double>> rates;
};

TEST(Samples, KernelsShorterThanASampleAreToldApartOverTheirRepeats) {
  std::mt19937 random(7);
  SampledRun run;
  const std::uint32_t reads = run.kernel("reads", 2000, 2);
  const std::uint32_t computes = run.kernel("computes", 100, 90);
  for (Nanos now = 0; now < 30'000'000; now += 29'000 + static_cast<Nanos>(random() % 3000)) {
    run.run(reads, now, 12'000);
    run.run(computes, now + 13'000, 15'000);
  }
  add_sampled_traffic(run.trace, run.samples());
  const std::vector<KernelTraffic>& found = run.trace.facts.traffic;
  ASSERT_EQ(found.size(), 2U);
  EXPECT_NEAR(found[0].bytes.value() / (2000 * 12'000), 1, 0.05);
  EXPECT_NEAR(*found[0].sampled->arithmetic, 0.02, 0.05);
  EXPECT_LT(found[1].bytes.value(), found[0].bytes.value() / 8);
  EXPECT_NEAR(*found[1].sampled->arithmetic, 0.9, 0.05);
}

TEST(Samples, AKernelThatWasHardlySampledOrSharedTheDeviceGetsNothing) {
  SampledRun run;
  run.run(run.kernel("once", 1000, 0), 0, 30'000);
  run.run(run.kernel("left", 1000, 0), 100'000, 500'000);
  run.run(run.kernel("right", 1000, 0), 110'000, 500'000);
  add_sampled_traffic(run.trace, run.samples());
  EXPECT_TRUE(run.trace.facts.traffic.empty());
}

TEST(Samples, AnotherProcessIsNoticedBetweenOurKernelsAndWithinThem) {
  for (const Sampled sign : {Sampled::warps, Sampled::switching}) {
    SampledRun run;
    const std::uint32_t type = run.kernel("ours", 1000, 0);
    run.run(type, 0, 2'000'000);
    run.run(type, 4'000'000, 2'000'000);
    std::vector<CounterSample> samples = run.samples();
    for (CounterSample& sample : samples) sample.values[static_cast<std::size_t>(sign)] = 50;
    add_sampled_traffic(run.trace, samples);
    EXPECT_TRUE(run.trace.facts.traffic.empty());
    EXPECT_FALSE(run.trace.facts.no_counters.empty());
  }
}

TEST(Samples, AFewSwitchesInALongRunAreNoOtherProcess) {
  SampledRun run;
  run.run(run.kernel("ours", 1000, 0), 0, 400'000'000);
  std::vector<CounterSample> samples = run.samples();
  for (std::size_t index = 100; index < samples.size(); index += 500)
    samples[index].values[static_cast<std::size_t>(Sampled::switching)] = 50;
  add_sampled_traffic(run.trace, samples);
  EXPECT_EQ(run.trace.facts.traffic.size(), 1U);
}

struct Signature {
  const char* kernel;
  double microseconds;
  double dram_megabytes;
  double cache_megabytes;
  double arithmetic, load_unit, shared, passes, warps;
  Outcome outcome;
  std::optional<Cause> cause;
};

Judgement judged(const Signature& seen, const DeviceProfile& device,
                 const std::string& name = "mine(float*)") {
  const WorkType type = {WorkKind::kernel, name, 0, 256};
  Observation launch = program::observation_of(type, 100'000);
  launch.time = microseconds(seen.microseconds);
  const Bytes half(seen.dram_megabytes * 5e5);
  const SampledUse use = {half,
                          half,
                          Bytes(seen.cache_megabytes * 1e6),
                          seen.arithmetic,
                          0.0,
                          seen.load_unit,
                          seen.shared,
                          seen.passes,
                          seen.warps};
  return program::judge_by_samples(launch, type, use, nullptr, device);
}

DeviceProfile gpu_like_an_h100() {
  DeviceProfile gpu = listed_gpu();
  gpu.spec.peak = gigabytes_per_second(3350);
  gpu.spec.caches = {{2, Bytes(52e6)}};
  return gpu;
}

// As sampled on an H100.
const Signature signatures[] = {
    {"a copy of float4", 706, 2137, 2140, 0.05, 0.11, 0.01, 3.3, 0.79, Outcome::at_limit},
    {"an update of what the cache holds", 11, 2, 36, 0.14, 0.17, 0.05, 1.2, 0.52, Outcome::at_limit},
    {"a loop of FMAs", 558, 0, 4, 0.95, 0, 0, 1, 0.89, Outcome::at_limit},
    {"a read of every 16th float", 379, 1151, 603, 0.02, 0.10, 0.01, 6.1, 0.84, Outcome::unknown},
    {"a product by columns", 4420, 5, 285, 0.02, 0.96, 0, 16.5, 0.9, Outcome::headroom, Cause::uncoalesced},
    {"a product by rows", 2734, 22, 2120, 0.19, 0.75, 0, 1, 0.96, Outcome::headroom, Cause::no_reuse},
    {"a product in tiles", 1825, 15, 1927, 0.15, 0.92, 0.88, 1.2, 0.96, Outcome::headroom, Cause::no_reuse},
    {"a naive transpose", 1276, 643, 2414, 0.01, 0.21, 0, 13.5, 0.81, Outcome::headroom, Cause::uncoalesced},
    {"a transpose without padding", 333, 531, 533, 0.04, 0.86, 0.81, 8, 0.94, Outcome::headroom,
     Cause::bank_conflicts},
    {"a sum by atomics", 461, 2, 10, 0, 0, 0, 10.4, 0.38, Outcome::headroom, Cause::atomic_contention},
    {"a copy with 100 kB of shared memory", 617, 134, 134, 0.01, 0.01, 0, 1, 0.05, Outcome::headroom,
     Cause::low_occupancy}};

TEST(SampledKernels, EachTextbookKernelGetsItsVerdictAndItsCause) {
  const DeviceProfile gpu = gpu_like_an_h100();
  for (const Signature& seen : signatures) {
    const Judgement c = judged(seen, gpu);
    EXPECT_EQ(c.outcome, seen.outcome) << seen.kernel;
    if (!seen.cause) continue;
    ASSERT_EQ(c.findings.size(), 1U) << seen.kernel;
    EXPECT_EQ(c.findings[0].cause, seen.cause) << seen.kernel;
    EXPECT_FALSE(c.findings[0].shown()) << seen.kernel;
  }
}

TEST(SampledKernels, NoFixIsSuggestedWithinALibrarysKernel) {
  const DeviceProfile gpu = gpu_like_an_h100();
  const Judgement c = judged(signatures[4], gpu, "void cub::DeviceScanKernel<int>(int*)");
  EXPECT_EQ(c.outcome, Outcome::headroom);
  EXPECT_TRUE(c.findings.empty());
}

TEST(SampledKernels, OneThatIsFarFromEveryLimitCountsInTheFirstLine) {
  SimulatedProgram program;
  for (int step = 0; step < 20; ++step) program.launch(1000);
  KernelTraffic& traffic = program.trace.facts.traffic.emplace_back();
  traffic = {"step(float*)", Bytes(80e6), Op::kernel, false, 1000, 256};
  traffic.sampled = {Bytes(40e6), Bytes(40e6), Bytes(900e6), 0.02, 0.0, 0.9, 0.0, 16.0, 0.9};
  program.trace.sources = {{"/src/a step.cu", 12, "main", "", true, false, "/src/a step.cu"}};
  for (Call& call : program.trace.calls) call.source = 0;
  const Answer answer = program.judged();
  ASSERT_FALSE(answer.findings.empty());
  const Finding& top = answer.findings[0];
  EXPECT_EQ(top.id, "uncoalesced");
  EXPECT_EQ(top.source->line, 12);
  EXPECT_NE(top.confirm.find("headroom kernel \"/src/a step.cu\" --name step"), std::string::npos)
      << top.confirm;
  // 80 MB at 80% of 1000 GB/s.
  EXPECT_NEAR(top.step_after->value(), 100e-6, 5e-6);
  EXPECT_EQ(answer.summary.rfind("A step takes 1 ms and could take about 10", 0), 0U) << answer.summary;
  EXPECT_EQ(answer.run->judged_share, 1.0);
}

}  // namespace
}  // namespace sampling_test
}  // namespace headroom

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "analysis/judge/program/kernel_names.hpp"
#include "analysis/judge/program/replay.hpp"
#include "analysis/model/text.hpp"
#include "trace/simulated_program.hpp"

namespace headroom {
namespace {

using Gpu = SimulatedProgram;
constexpr double megabyte = Gpu::megabyte;
constexpr WorkKind h2d = WorkKind::h2d;
constexpr WorkKind d2h = WorkKind::d2h;
constexpr MemoryKind pinned = MemoryKind::pinned;
constexpr MemoryKind pageable = MemoryKind::pageable;

double saving_of(const Answer& answer, const std::string& id) {
  for (const Finding& finding : answer.findings) {
    if (finding.id == id) return finding.saving.value_or(Seconds(0)).value();
  }
  return 0;
}

template <class Step>
Gpu looped(int steps, Step step) {
  Gpu gpu;
  for (int index = 0; index < steps; ++index) step(gpu, index);
  return gpu;
}

struct Illness {
  const char* id;
  void (*step)(Gpu& gpu, int index, bool cured);
};

const Illness illnesses[] = {
    {"pageable-memory",
     [](Gpu& gpu, int /*index*/, bool cured) {
       gpu.copy(h2d, 10 * megabyte, cured ? pinned : pageable);
       gpu.launch(10);
     }},
    {"small-transfers",
     [](Gpu& gpu, int /*index*/, bool cured) {
       for (int piece = 0; piece < (cured ? 1 : 50); ++piece) gpu.copy(h2d, cured ? 50000 : 1000, pinned);
       gpu.launch(300);
     }},
    {"host-bound",
     [](Gpu& gpu, int /*index*/, bool cured) {
       gpu.think(cured ? 0 : 3000);
       gpu.launch(1000);
       gpu.copy(d2h, 1000, pinned);
     }},
    {"needless-sync",
     [](Gpu& gpu, int /*index*/, bool cured) {
       gpu.think(200);
       gpu.launch(300);
       if (!cured) gpu.wait();
     }},
    {"needless-sync",
     [](Gpu& gpu, int /*index*/, bool cured) {
       gpu.think(200);
       gpu.copy_async(h2d, 1000, 0);
       gpu.launch(300);
       if (!cured) gpu.copy(d2h, 4, pinned);
     }},
    {"allocation-in-loop",
     [](Gpu& gpu, int index, bool cured) {
       if (!cured || index == 0) gpu.allocate();
       gpu.launch(300);
       if (!cured) gpu.release();
     }},
    {"no-overlap",
     [](Gpu& gpu, int index, bool cured) {
       const int stream = cured ? index % 3 : 0;
       gpu.copy_async(h2d, 10 * megabyte, stream);
       gpu.launch(300, stream);
       gpu.copy_async(d2h, 10 * megabyte, stream);
     }},
    {"small-grid",
     [](Gpu& gpu, int /*index*/, bool cured) { gpu.launch(cured ? 250 : 2500, 0, cured ? 100 : 10); }},
    {"needless-copy",
     [](Gpu& gpu, int /*index*/, bool cured) {
       gpu.launch(300);
       if (!cured) gpu.copy(d2h, 10 * megabyte, pinned);
       if (!cured) gpu.copy(h2d, 10 * megabyte, pinned, true);
     }},
    {"page-migration",
     [](Gpu& gpu, int index, bool cured) {
       if (index == 0) {
         gpu.device.results.push_back({"transfer.h2d",
                                       {{"size", 1e7}, {"host_memory", std::string("managed")}},
                                       Unit::bytes_per_second,
                                       5e9});
       }
       gpu.span(cured ? SpanKind::prefetch : SpanKind::page_in, 10, cured ? 200 : 2000, 10 * megabyte);
       gpu.launch(cured ? 300 : 2100);
       gpu.copy(d2h, 1000, pinned);
     }},
    {"cold-start",
     [](Gpu& gpu, int index, bool cured) {
       if (!cured || index == 0) gpu.start_context();
       gpu.launch(300);
       gpu.copy(d2h, 1000, pinned);
     }},
    {"launch-bound",
     [](Gpu& gpu, int /*index*/, bool cured) {
       for (int kernel = 0; kernel < 100 && !cured; ++kernel) {
         gpu.think(10);
         gpu.launch(1);
       }
       if (cured) gpu.launch_graph(100, 1);
     }},
};

TEST(ProgramFindings, PredictWhatTheCureSavesAndLeaveTheCuredAlone) {
  for (const Illness& illness : illnesses) {
    SCOPED_TRACE(illness.id);
    const Answer sick = looped(200, [&](Gpu& gpu, int index) { illness.step(gpu, index, false); }).judged();
    const Answer cured = looped(200, [&](Gpu& gpu, int index) { illness.step(gpu, index, true); }).judged();
    ASSERT_FALSE(sick.findings.empty());
    EXPECT_EQ(sick.findings[0].id, illness.id);
    EXPECT_FALSE(sick.findings[0].code.empty());
    EXPECT_EQ(sick.findings[0].certainty == Certainty::possible, !sick.findings[0].confirm.empty());
    // The simulation has no cost of tracing, which the analysis takes out.
    const double real = (sick.run->wall - cured.run->wall).value();
    EXPECT_NEAR(saving_of(sick, illness.id) + sick.run->tracing.value() / 2, real,
                real * 0.1 + sick.run->tracing.value() / 2);
    EXPECT_EQ(saving_of(cured, illness.id), 0);
  }
}

TEST(ProgramFindings, AProgramIsHealthyOnlyOnceItsKernelsAreJudged) {
  Gpu gpu;
  gpu.think(50000);
  gpu.copy(h2d, 10 * megabyte, pageable);
  for (int step = 0; step < 100; ++step) gpu.launch(2000);
  gpu.copy(d2h, 10 * megabyte, pageable);
  gpu.think(50000);
  const Answer answer = gpu.judged();
  EXPECT_TRUE(answer.findings.empty());
  EXPECT_TRUE(starts_with(answer.summary, "Not judged: 99%")) << answer.summary;
  EXPECT_NEAR(answer.run->judged_share.value(), 0.01, 0.005);
  EXPECT_EQ(answer.verdicts[0].outcome, Outcome::unknown);
  EXPECT_FALSE(answer.verdicts[0].rate);

  const Bytes at_limit = gpu.device.spec.peak.value() * 0.9 * microseconds(2000);
  gpu.trace.facts.traffic.push_back({"", at_limit});
  const Answer with_bytes = worded(judge_program(gpu.trace, Machine({gpu.device})));
  EXPECT_TRUE(starts_with(with_bytes.summary, "Healthy")) << with_bytes.summary;
  EXPECT_EQ(with_bytes.run->judged_share, 1);
}

/// A loop of one kernel that takes 2 ms, in which the GPU can move 1.8 GB.
Answer judged_by_buffers(double bytes, double most_bytes, std::vector<KernelTraffic> more = {}) {
  Gpu gpu = looped(100, [](Gpu& program, int /*index*/) { program.launch(2000); });
  KernelTraffic buffers{"step(float*)", Bytes(bytes), Op::kernel, false, 1000, 256};
  buffers.most_bytes = Bytes(most_bytes);
  gpu.trace.facts.traffic = std::move(more);
  gpu.trace.facts.traffic.push_back(buffers);
  return gpu.judged();
}

TEST(KernelBuffers, JudgeAKernelThatRunsAsFastAsAPassOverThem) {
  const Answer fast = judged_by_buffers(1.8e9, 2.7e9);
  EXPECT_EQ(fast.verdicts.at(0).outcome, Outcome::at_limit);
  EXPECT_EQ(fast.run->judged_share, 1);
  EXPECT_TRUE(contains(join(fast.notes, " "), "is a bound"));
}

TEST(KernelBuffers, LeaveOtherKernelsUnknownAndSayWhy) {
  for (const auto& [bytes, reason] :
       {std::pair(9e9, "only a part"), std::pair(1e9, "in place"), std::pair(0.6e9, "Arithmetic")}) {
    const Answer answer = judged_by_buffers(bytes, bytes * 1.5);
    EXPECT_EQ(answer.verdicts.at(0).outcome, Outcome::unknown) << reason;
    EXPECT_FALSE(answer.verdicts[0].rate) << reason;
    EXPECT_TRUE(contains(answer.verdicts[0].summary, reason)) << answer.verdicts[0].summary;
    EXPECT_EQ(answer.run->judged_share, 0) << reason;
  }
}

TEST(KernelBuffers, AreNotOnePassForAKernelWithManyGridsOverThem) {
  KernelTraffic other_grid{"step(float*)", Bytes(1.8e9), Op::kernel, false, 999, 256};
  other_grid.most_bytes = Bytes(2.7e9);
  EXPECT_EQ(judged_by_buffers(1.8e9, 2.7e9, {other_grid}).verdicts.at(0).outcome, Outcome::unknown);
}

TEST(KernelBuffers, GiveWayToStatedBytes) {
  EXPECT_EQ(judged_by_buffers(9e9, 9e9, {{"step", Bytes(1.8e9)}}).verdicts.at(0).outcome, Outcome::at_limit);
}

TEST(ProgramFindings, TimeHiddenBehindOtherWorkIsNotPromised) {
  const Answer answer = looped(100, [](Gpu& gpu, int /*index*/) {
                          gpu.launch(3000, 1);
                          gpu.copy(h2d, 10 * megabyte, pageable);
                          gpu.think(1000);
                        }).judged();
  EXPECT_EQ(answer.run->avoidable, Seconds(0));
}

TEST(ProgramFindings, TwoFixesOfTheSameTimeShareIt) {
  const auto step = [](Gpu& gpu, int /*index*/) {
    gpu.launch(300);
    gpu.copy(d2h, 10 * megabyte, pageable);
    gpu.copy(h2d, 10 * megabyte, pageable, true);
  };
  const Answer answer = looped(100, step).judged();
  EXPECT_GT(saving_of(answer, "pageable-memory"), 0.14);
  EXPECT_GT(saving_of(answer, "needless-copy"), 0.03);
  EXPECT_LE(answer.run->avoidable, answer.run->wall - milliseconds(30));
}

TEST(ProgramFindings, ARoundTripIsNeededIfTheHostWorksOnIt) {
  const Answer answer = looped(100, [](Gpu& gpu, int /*index*/) {
                          gpu.launch(300);
                          gpu.copy(d2h, 10 * megabyte, pinned);
                          gpu.think(2000);
                          gpu.copy(h2d, 10 * megabyte, pinned, true);
                        }).judged();
  EXPECT_EQ(saving_of(answer, "needless-copy"), 0);
  EXPECT_EQ(saving_of(answer, "no-overlap"), 0);
}

TEST(ProgramFindings, ASavingOnAWorkerThreadReachesTheThreadThatWaitsForIt) {
  const Answer answer = looped(100, [](Gpu& gpu, int /*index*/) {
                          gpu.switch_to_thread(1);
                          gpu.copy(h2d, 10 * megabyte, pageable);
                          gpu.think(5);
                          gpu.switch_to_thread(0);
                          gpu.launch(1000);
                          gpu.copy(d2h, 1000, pinned);
                        }).judged();
  EXPECT_NEAR(saving_of(answer, "pageable-memory"), 0.075, 0.008);
}

TEST(ProgramFindings, TheCollectorsPausesAreNotThePrograms) {
  const Answer answer = looped(100, [](Gpu& gpu, int /*index*/) {
                          gpu.span(SpanKind::tracing, 0, 1000);
                          gpu.think(1000);
                          gpu.launch(1000);
                          gpu.copy(d2h, 1000, pinned);
                        }).judged();
  EXPECT_EQ(answer.run->avoidable, Seconds(0));
  EXPECT_NEAR(answer.run->tracing.value(), 0.1, 0.002);
}

TEST(ProgramFindings, SpinningSavesCpuTimeOnly) {
  const Answer answer = looped(50, [](Gpu& gpu, int /*index*/) {
                          gpu.launch(10000);
                          gpu.wait(true);
                        }).judged();
  ASSERT_EQ(answer.findings.size(), 1U);
  EXPECT_EQ(answer.findings[0].id, "spin-wait");
  EXPECT_EQ(answer.run->avoidable, Seconds(0));
  EXPECT_NEAR(answer.run->cpu_avoidable.value(), 0.5, 0.01);
}

TEST(ProgramFindings, AStatedFillIsSetAgainstItsCeiling) {
  Gpu gpu = looped(100, [](Gpu& program, int /*index*/) { program.launch(3000); });
  gpu.device.results.push_back({"memory.fill", {{"size", 1e9}}, Unit::bytes_per_second, 900e9});
  gpu.trace.facts.traffic.push_back({"step", Bytes(900e6), Op::fill});
  EXPECT_NEAR(saving_of(gpu.judged(), "slow-fill"), 0.2, 0.01);
}

TEST(ProgramFindings, FixesAreInTheProgramsOwnTerms) {
  Gpu gpu = looped(100, [](Gpu& program, int index) { illnesses[0].step(program, index, false); });
  gpu.trace.facts.framework = Framework::pytorch;
  EXPECT_TRUE(contains(gpu.judged().findings.at(0).code, "pin_memory=True"));
}

TEST(ProgramFindings, AnIncompleteTraceIsNeverHealthy) {
  Gpu gpu = looped(10, [](Gpu& program, int /*index*/) { program.launch(2000); });
  gpu.trace.facts.dropped = 3;
  const Answer answer = gpu.judged();
  EXPECT_TRUE(answer.partial);
  EXPECT_FALSE(contains(answer.summary, "Healthy"));
  EXPECT_TRUE(contains(join(answer.notes, " "), "3 records"));
}

TEST(ProgramFindings, AFixThatWouldTakeAgesSavesNothing) {
  const auto saving_if_pinning_takes = [](double seconds) {
    Gpu gpu = looped(100, [](Gpu& each, int /*index*/) { each.copy(h2d, 10 * megabyte, pageable); });
    const Params params = {{"size", megabyte}, {"memory", std::string("pinned")}};
    gpu.device.results.push_back({"transfer.allocate", params, Unit::seconds, seconds});
    return saving_of(gpu.judged(), "pageable-memory");
  };
  EXPECT_GT(saving_if_pinning_takes(1e-4), 0);
  EXPECT_EQ(saving_if_pinning_takes(1e19), 0);
  EXPECT_EQ(to_nanos(Seconds(1e19)), to_nanos(Seconds(1e9)));
}

TEST(ProgramGroups, FollowTheInnermostRangeWithoutItsCounter) {
  Gpu gpu;
  gpu.trace.range_names = {"epoch"};
  gpu.span(SpanKind::range, 0, 1e6);
  for (std::uint32_t step = 1; step <= 20; ++step) {
    gpu.trace.range_names.push_back(fmt::format("step {}", step));
    gpu.span(SpanKind::range, 0, 2, 0, step);
    gpu.launch(20);
    gpu.launch(10);
  }
  const Answer answer = gpu.judged();
  ASSERT_EQ(answer.run->groups.size(), 2U);
  EXPECT_EQ(answer.run->groups[0].label, "step [1000 x 256] in step #");
  EXPECT_EQ(answer.run->groups[1].label, "step [1000 x 256] in epoch");
  EXPECT_EQ(program::short_name("void a::(anonymous namespace)::k<4, b::c<int> >(int, f(*)(int))"), "a::k");
  const std::set<std::string> names = {"void each<Add<float> >(int)", "void each<Mul<float> >(int)",
                                       "dot(int)"};
  EXPECT_EQ(program::distinct_name("void each<Mul<float> >(int)", names), "each<Mul>");
  EXPECT_EQ(program::distinct_name("dot(int)", names), "dot");
}

Gpu random_program(std::mt19937& random) {
  const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
  return looped(300, [&](Gpu& gpu, int /*index*/) {
    const int action = pick(12);
    if (action < 4) gpu.launch(1 + pick(400), pick(3), 1 + pick(200));
    if (action == 4) gpu.copy(pick(2) == 0 ? h2d : d2h, 1 << pick(24), pick(2) == 0 ? pinned : pageable);
    if (action == 5) gpu.copy_async(pick(2) == 0 ? h2d : d2h, 1 << pick(24), pick(3));
    if (action == 6) gpu.wait();
    if (action == 7) gpu.think(pick(500));
    if (action == 8) gpu.allocate();
    if (action == 9) gpu.release();
    if (action == 10) gpu.switch_to_thread(static_cast<std::uint32_t>(pick(2)));
    if (action == 11) gpu.launch_graph(1 + pick(5), 3);
  });
}

TEST(Replay, WithoutEditsIsTheTraceAndNeverSavesMoreThanThereIs) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 40; ++trial) {
    Gpu gpu = random_program(random);
    const Answer answer = gpu.judged();
    const std::vector<DeviceProfile> ceilings = {gpu.device};
    EXPECT_EQ(time_saved(program::Program(gpu.trace, Machine(ceilings)), {}), 0) << "trial " << trial;
    EXPECT_LT(answer.run->avoidable + answer.run->tracing, answer.run->wall);
    EXPECT_TRUE(std::is_sorted(answer.findings.begin(), answer.findings.end(),
                               [](const Finding& a, const Finding& b) { return a.saving > b.saving; }));
  }
}

TEST(Link, FoldsADriverCallIntoTheRuntimeCallThatMadeIt) {
  Gpu gpu;
  gpu.launch(10);
  gpu.trace.calls.push_back({1000, 3000, 0, 0, 77});
  gpu.trace.work[0].call = 77;
  gpu.finish();
  ASSERT_EQ(gpu.trace.calls.size(), 2U);
  EXPECT_EQ(gpu.trace.work[0].call, 0U);
  EXPECT_EQ(gpu.trace.calls[0].duration(), 4000);
}

TEST(Program, ACopyWithinTheDeviceDoesNotHoldTheHost) {
  Gpu gpu;
  gpu.copy_async(WorkKind::d2d, 100 * megabyte, 0);
  gpu.trace.call_types.at(0) = {CallKind::copy, "cudaMemcpy", true};
  gpu.copy(d2h, megabyte, pinned);
  gpu.finish();
  EXPECT_FALSE(gpu.trace.type_of(gpu.trace.calls[0]).blocking);
  EXPECT_TRUE(gpu.trace.type_of(gpu.trace.calls[1]).blocking);
}

}  // namespace
}  // namespace headroom

// Learning a few steps' operators under `run`, and giving them to the steps that ran undisturbed.

#include <gtest/gtest.h>

#include "analysis/explain/trace.hpp"
#include "analysis/ingest/link_timeline.hpp"
#include "analysis/ingest/traces/spreading.hpp"
#include "analysis/judge/program/replacements.hpp"
#include "analysis/model/text.hpp"
#include "diagnose/test_devices.hpp"
#include "machine/collectors/injected/jetson_rights.hpp"
#include "machine/collectors/injected/launch_repeats.hpp"
#include "machine/system/saved_files.hpp"
#include "support/scratch_folder.hpp"

namespace headroom {
namespace learning_test {
namespace {

/// For each window, the launches at which it opened and closed.
std::vector<std::pair<std::size_t, std::size_t>> windows_over(const std::vector<std::uint64_t>& keys) {
  spool::LaunchRepeats repeats;
  std::vector<std::pair<std::size_t, std::size_t>> windows;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    repeats.add(keys[at]);
    if (repeats.wants_window()) {
      repeats.open();
      windows.emplace_back(at, keys.size());
    } else if (repeats.window_is_full()) {
      repeats.close();
      windows.back().second = at;
    }
  }
  return windows;
}

TEST(LaunchRepeats, SomeWindowHoldsTwoStepsAndTheRestOfTheLoopIsLeftAlone) {
  for (const std::uint64_t layers : {1, 4, 80}) {
    std::vector<std::uint64_t> keys(300, 1);  // The weights' initial values.
    const std::size_t step = 2 + layers * 30;
    for (int count = 0; count < 100; ++count) {
      keys.push_back(2);
      for (std::uint64_t kernel = 0; kernel < layers * 30; ++kernel) keys.push_back(10 + kernel % 30);
      keys.push_back(3);
    }
    const auto windows = windows_over(keys);
    ASSERT_FALSE(windows.empty());
    EXPECT_GE(windows.back().second - windows.back().first, 2 * step) << layers;
    EXPECT_GT(windows.back().first, 300U) << layers;
    EXPECT_LT(windows.back().second, 300 + 10 * step) << layers;
  }
}

TEST(LaunchRepeats, ALaterPhaseIsLearnedTooButShapesThatNeverSettleAreGivenUp) {
  std::vector<std::uint64_t> phases;
  std::vector<std::uint64_t> restless;
  for (std::uint64_t at = 0; at < 400'000; ++at) {
    phases.push_back(at % 50 + (at < 5000 ? 0 : 100));
    restless.push_back(at / 2);
  }
  EXPECT_EQ(windows_over(phases).size(), 2U);
  EXPECT_LT(windows_over(restless).back().second, 250'000U);
}

TEST(JetsonRights, OnlyCuda13TracesWithoutRootAndOnlyWithTheProfilingNodes) {
  const ScratchFolder board;
  EXPECT_EQ(spool::jetson_lacks_rights(board.root(), 24, false), nullptr);
  board.write("etc/nv_tegra_release", "# R38\n");
  EXPECT_EQ(spool::jetson_lacks_rights(board.root(), 24, true), nullptr);
  EXPECT_TRUE(contains(spool::jetson_lacks_rights(board.root(), 130000, false), "/dev/nvgpu"));
  board.write("dev/nvgpu/igpu0/prof-dev", "");
  EXPECT_EQ(spool::jetson_lacks_rights(board.root(), 130000, false), nullptr);
  EXPECT_TRUE(contains(spool::jetson_lacks_rights(board.root(), 24, false), "needs root"));
}

/// A PyTorch program under `run`: its imports, its weights' upload, and then steps of two fp32 layers that
/// have one kernel and grid. The 2nd to the 4th step are learned, and take the host much longer.
struct LearnedRun {
  static constexpr Nanos millisecond = 1'000'000;

  explicit LearnedRun(int steps, bool shapes_vary = false) {
    trace.facts.devices.push_back({Api::cuda, "Test GPU", "", 1, 100});
    trace.facts.framework = Framework::pytorch;
    trace.facts.recording.shapes = trace.facts.recording.stacks = true;
    trace.threads = {{1, 1}};
    trace.call_types = {{CallKind::launch, "cudaLaunchKernel"}, {CallKind::wait, "cudaStreamSynchronize"}};
    trace.work_types = {kernel("sgemm_128"), kernel("at::native::loss"), kernel("at::native::normal")};
    const auto matrix = [](std::int64_t rows) {
      return OperatorInput{OperatorInput::Kind::tensor, {{Element::fp32, {rows, 4096}, {4096, 1}}}};
    };
    trace.operator_types = {{"aten::mm", {matrix(4096), matrix(4096)}},
                            {"aten::mm", {matrix(4112), matrix(4096)}},
                            {"aten::sum", {matrix(1)}}};
    trace.sources = {{"train.py", 10}, {"train.py", 20}, {"train.py", 30}};
    device.spec.compute_peaks[{DataType::tf32, true}] = {FlopRate(400e12), "test"};
    device.spec.compute_peaks[{DataType::fp16, true}] = {FlopRate(800e12), "test"};
    device.spec.compute_capability = "8.0";
    for (int weight = 0; weight < 30; ++weight) launch(2, millisecond / 10, no_index);
    for (int step = 0; step < steps; ++step) {
      const bool learned = step >= 1 && step < 4;
      if (step == 1) trace.spans.push_back({now, now, 0, SpanKind::learning});
      const Nanos product = millisecond * (shapes_vary && !learned ? 6 : 3);
      for (std::uint32_t op = 0; op < 3; ++op) {
        now += learned ? 4 * millisecond : 20'000;
        launch(op / 2, op < 2 ? product : 3000, learned ? op : no_index);
      }
      trace.calls.push_back({now, free + 2000, 1, 0});
      now = free + 3000;
      if (learned) trace.spans.back().end = now;
      now += 1000;
    }
    trace.facts.wall = trace.facts.window_end = to_seconds(now + 500 * millisecond);
    link_timeline(trace);
    if (const program::Steps loop = program::find_loop(trace, false); loop.found())
      spread_operators(trace, loop.first_call, loop.end_call);
  }

  static WorkType kernel(const char* name) {
    return {WorkKind::kernel, name, 0, 256, std::nullopt, false, {1024, 1, 1}};
  }

  void launch(std::uint32_t type, Nanos time, std::uint32_t op) {
    const auto id = static_cast<std::uint32_t>(trace.calls.size());
    Call& call = trace.calls.emplace_back(Call{now + 1000, now + 5000, 0, 0, id, no_index, op});
    if (op != no_index) {
      call.op = static_cast<std::uint32_t>(trace.operators.size());
      trace.operators.push_back({now, now + 6000, op, 0, no_index, op});
    }
    TracedWork& work = trace.work.emplace_back();
    work.start = std::max(now + 7000, free + 1000);
    free = work.end = work.start + time;
    work.amount = 1024;
    work.type = type;
    work.call = id;
    now += 7000;
  }

  Answer answer() const { return explain_timeline(trace, {device}, {}); }

  Timeline trace;
  DeviceProfile device = measured_gpu();
  Nanos now = 10'000 * millisecond;
  Nanos free = 0;
};

TEST(LearnedSteps, TheAnswerIsForAnUndisturbedStepWithStartUpApart) {
  const Answer answer = LearnedRun(60).answer();
  ASSERT_TRUE(answer.run->step);
  EXPECT_NEAR(answer.run->step->value(), 6.05e-3, 0.05e-3);
  EXPECT_NEAR(answer.run->before_steps->value(), 10, 0.1);
  EXPECT_NEAR(answer.run->after_steps->value(), 0.5, 0.01);
  EXPECT_EQ(answer.run->judged_share, 1.0);
  ASSERT_FALSE(answer.findings.empty());
  EXPECT_EQ(answer.findings[0].id, "tensor-cores-idle");
  EXPECT_EQ(answer.findings[0].source->file, "train.py");
  EXPECT_FALSE(answer.findings[0].saving_measured);
}

TEST(LearnedSteps, TheOrderOfCallsTellsApartOperatorsWithOneKernelAndGrid) {
  const Timeline trace = LearnedRun(60).trace;
  const program::Steps steps = program::find_steps(trace);
  ASSERT_GT(steps.steady_count, 20U);
  for (std::uint32_t index = steps.first_work; index < steps.end_work; ++index) {
    const TracedWork& work = trace.work[index];
    const TracedOperator& op = trace.operators.at(trace.operator_of(work));
    EXPECT_EQ(op.type, (index - 30) % 3);
    EXPECT_EQ(trace.source_of_call(work.call)->line, 10 * static_cast<int>(op.type + 1));
    EXPECT_TRUE(op.start <= trace.calls[work.call].start && trace.calls[work.call].end <= op.end);
  }
}

TEST(LearnedSteps, WhereShapesVaryOrTheLoopIsShortTheLearnedStepsServeAndItSaysSo) {
  for (const LearnedRun& run : {LearnedRun(60, true), LearnedRun(4)}) {
    const Answer answer = run.answer();
    EXPECT_TRUE(std::any_of(answer.notes.begin(), answer.notes.end(),
                            [](const std::string& note) { return contains(note, "slowed by learning"); }));
    EXPECT_NEAR(answer.run->step_busy->value(), 6e-3, 0.1e-3);
  }
}

TEST(LearnedSteps, ATimedReplacementSetsTheSavingAndSurvivesSaving) {
  LearnedRun run(60);
  std::vector<TimedReplacement> wanted =
      program::replacements_to_time(judge_program(run.trace, Machine({run.device})));
  ASSERT_EQ(wanted.size(), 2U);
  for (TimedReplacement& one : wanted) {
    EXPECT_EQ(one.product->type, DataType::tf32);
    one.time = milliseconds(1);
  }
  run.trace.facts.replacements = wanted;
  run.trace.operator_types[2].inputs.push_back(
      {OperatorInput::Kind::scalar, {}, {-std::numeric_limits<double>::infinity()}});
  const ScratchFolder folder;
  save_trace(folder.path("trace.json"), run.trace, {run.device});
  for (const Answer& answer : {run.answer(), explain_trace(load_trace(folder.path("trace.json")), {})}) {
    ASSERT_FALSE(answer.findings.empty());
    EXPECT_TRUE(answer.findings[0].saving_measured);
    EXPECT_NEAR(answer.findings[0].step_after->value(), 2.05e-3, 0.05e-3);
    EXPECT_EQ(answer.findings[0].source->file, "train.py");
    EXPECT_EQ(answer.verdicts[0].operator_name, "aten::mm");
  }
}

}  // namespace
}  // namespace learning_test
}  // namespace headroom

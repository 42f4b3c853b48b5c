// The samples follow each profiler's layout; their figures are made up.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "analysis/ingest/traces/trace_formats.hpp"
#include "headroom/error.hpp"
#include "support/text_tables.hpp"

namespace headroom {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string sample(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream("tests/readers/samples/" + name).rdbuf();
  return text.str();
}

std::string changed(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

Timeline read(const std::string& text) { return parse_trace(text, "trace.json").trace; }

const TracedWork& work_named(const Timeline& trace, const std::string& name, int skipped = 0) {
  for (const TracedWork& work : trace.work) {
    if (starts_with(trace.type_of(work).name, name) && skipped-- == 0) return work;
  }
  throw std::out_of_range(name);
}

const TracedOperator& operator_behind(const Timeline& trace, const TracedWork& work) {
  return trace.operators.at(trace.operator_of(work));
}

const std::vector<OperatorInput>& inputs_of(const Timeline& trace, const std::string& name) {
  for (const OperatorType& type : trace.operator_types) {
    if (type.name == name) return type.inputs;
  }
  throw std::out_of_range(name);
}

TEST(PyTorchTrace, GivesItsDeviceRankAndOptions) {
  const TraceFacts facts = read(sample("pytorch.json")).facts;
  ASSERT_EQ(facts.devices.size(), 1U);
  EXPECT_EQ(facts.devices[0].name, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(facts.devices[0].compute_units, 132);
  EXPECT_EQ(facts.devices[0].compute_capability, 90);
  const Recording& how = facts.recording;
  EXPECT_EQ(how.rank, 1);
  EXPECT_EQ(how.world_size, 2);
  EXPECT_TRUE(how.shapes && how.stacks && how.memory);
  EXPECT_FALSE(how.rocm || how.stack_per_operator || how.file_cut_off);
  EXPECT_NEAR(facts.wall.value(), 2e-3, 1e-8);
}

TEST(PyTorchTrace, LinksAKernelToItsOperatorAndTheUsersLine) {
  const Timeline trace = read(sample("pytorch.json"));
  const TracedWork& product = work_named(trace, "gemm");
  EXPECT_EQ(product.amount, 128U);
  EXPECT_EQ(trace.type_of(product).block, 256U);
  EXPECT_EQ(trace.type_of(product).registers, 168U);
  const TracedOperator& made_by = operator_behind(trace, product);
  EXPECT_EQ(trace.type_of(made_by).name, "aten::mm");
  EXPECT_EQ(trace.type_of(trace.operators.at(made_by.parent)).name, "aten::linear");
  EXPECT_EQ(trace.operators.at(made_by.parent).start, 100'125);
  const TracedSource* source = trace.source_of_call(product.call);
  ASSERT_NE(source, nullptr);
  EXPECT_EQ(fmt::format("{}:{} {} {}", source->file, source->line, source->function, source->module),
            "model.py:88 forward Linear_3");
}

TEST(PyTorchTrace, GivesABackwardOperatorTheLineOfItsForwardOne) {
  const Timeline trace = read(sample("pytorch.json"));
  const TracedWork& gradient = work_named(trace, "gemm", 1);
  const TracedOperator& backward = operator_behind(trace, gradient);
  EXPECT_TRUE(backward.backward);
  EXPECT_EQ(backward.forward, trace.operator_of(work_named(trace, "gemm")));
  EXPECT_EQ(backward.type, trace.operators.at(backward.forward).type);
  EXPECT_EQ(trace.source_of_call(gradient.call)->line, 88);
}

TEST(PyTorchTrace, ReadsEachKindOfInput) {
  const Timeline trace = read(sample("pytorch.json"));
  const TracedTensor& weights = inputs_of(trace, "aten::mm").at(1).tensors.at(0);
  EXPECT_EQ(weights.element, Element::bf16);
  EXPECT_THAT(weights.shape, ElementsAre(1024, 4096));
  EXPECT_THAT(weights.strides, ElementsAre(1, 1024));
  EXPECT_THAT(inputs_of(trace, "aten::cat").at(0).tensors.at(1).shape, ElementsAre(4, 3));
  EXPECT_THAT(inputs_of(trace, "aten::cat").at(1).values, ElementsAre(-1));
  const std::vector<OperatorInput>& sum = inputs_of(trace, "aten::sum");
  EXPECT_EQ(sum.at(0).tensors.at(0).element, Element::int64);
  EXPECT_THAT(sum.at(1).values, ElementsAre(0, 1));
  EXPECT_THAT(sum.at(2).values, ElementsAre(1));
  EXPECT_EQ(sum.at(3).kind, OperatorInput::Kind::none);
}

TEST(PyTorchTrace, KeepsGraphsCollectivesWaitsAndWorkWithNoCall) {
  const Timeline trace = read(sample("pytorch.json"));
  EXPECT_EQ(trace.work.size(), 7U);
  EXPECT_EQ(work_named(trace, "queued_before").call, no_index);
  const std::uint32_t replay = work_named(trace, "first_of_graph").call;
  EXPECT_EQ(work_named(trace, "second_of_graph").call, replay);
  EXPECT_EQ(trace.type_of(trace.calls.at(replay)).kind, CallKind::graph);
  const WorkType& reduce = trace.type_of(work_named(trace, "nccl"));
  EXPECT_TRUE(reduce.communicates);
  EXPECT_EQ(trace.collectives.at(reduce.collective).elements_in, 4096);
  ASSERT_EQ(trace.waits.size(), 1U);
  EXPECT_EQ(&trace.work[trace.waits[0].after], &work_named(trace, "gemm", 1));
  ASSERT_EQ(trace.steps.size(), 1U);
  EXPECT_EQ(trace.steps[0].number, 3);
  EXPECT_THAT(trace.range_names, ElementsAre("Optimizer.step#SGD.step"));
  EXPECT_EQ(trace.spans.back().kind, SpanKind::tracing);
}

TEST(PyTorchTrace, Of2021IsLinkedDespiteItsCoarseClockAndThreadNumbers) {
  const Timeline trace = read(sample("pytorch-2021.json"));
  const TracedOperator& inner = operator_behind(trace, trace.work.at(0));
  EXPECT_EQ(trace.type_of(inner).name, "aten::clamp_min");
  EXPECT_EQ(trace.type_of(trace.operators.at(inner.parent)).name, "aten::relu");
  EXPECT_EQ(trace.type_of(inner).inputs.at(1).kind, OperatorInput::Kind::scalar);
  const TracedOperator& backward = operator_behind(trace, trace.work.at(1));
  EXPECT_EQ(trace.calls[trace.work[1].call].thread, backward.thread);
  EXPECT_EQ(trace.sources.at(backward.source).file, "train.py");
  EXPECT_FALSE(trace.sources.at(backward.source).function_start);
  EXPECT_TRUE(trace.type_of(trace.operators.at(0)).annotation);
}

TEST(PyTorchTrace, FromRocmCountsItsGridsInBlocks) {
  const Timeline trace = read(sample("pytorch-rocm.json"));
  EXPECT_TRUE(trace.facts.recording.rocm);
  EXPECT_EQ(trace.facts.devices.at(0).name, "AMD Instinct MI300X");
  EXPECT_EQ(work_named(trace, "Cijk").amount, 256U);
  EXPECT_EQ(work_named(trace, "elementwise").amount, 320U);
  EXPECT_EQ(trace.type_of(work_named(trace, "CopyDeviceToHost")).kind, WorkKind::other);
  EXPECT_TRUE(trace.type_of(trace.calls.back()).blocking);
}

TEST(PyTorchTrace, ReadsTheSameWhereverTheBufferEnds) {
  const std::string text = sample("pytorch-2021.json");
  const auto digest = [](const Timeline& trace) {
    std::string all;
    for (const TracedOperator& one : trace.operators)
      all += fmt::format("{} {} {} {} {};", trace.type_of(one).name, trace.type_of(one).inputs.size(),
                         one.start, one.end, one.source);
    for (const TracedWork& work : trace.work) all += fmt::format("{} {};", work.start, work.call);
    return all;
  };
  const std::string expected = digest(read(text));
  const std::size_t first = text.find("aten::clamp_min");
  const std::size_t events = text.find('[') + 1;
  for (std::size_t end = first; end < first + 220; ++end) {
    std::istringstream padded(text.substr(0, events) + std::string((1U << 18) - end, ' ') +
                              text.substr(events));
    ASSERT_EQ(digest(read_trace(padded, "trace.json").trace), expected) << end;
  }
}

TEST(PyTorchTrace, CutOffAnywhereEndsWithItsLastWorkOrIsRefused) {
  const std::string text = sample("pytorch.json");
  for (std::size_t length = 20; length < text.find("gpu_user_annotation"); length += 13) {
    try {
      const Timeline trace = read(text.substr(0, length));
      EXPECT_TRUE(trace.facts.recording.file_cut_off);
      EXPECT_NEAR(trace.facts.wall.value(), to_seconds(trace.work.back().end).value(), 1e-8);
      EXPECT_TRUE(trace.steps.empty());
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("cut off before"));
      EXPECT_LT(length, text.find("cudaFuncSetAttribute"));
    }
  }
}

TEST(PyTorchTrace, MayHoldWhatTheProfilerWritesAndJsonForbids) {
  std::string text = changed(sample("pytorch.json"), "queued_before_the_trace", "say \"hi\"\\q\x1b[2J\xff");
  text = changed(text, R"("bytes": 1048576)", R"("bytes": 1048576, "bandwidth": inf, "group": , "x": N/A)");
  const Timeline trace = read(text);
  EXPECT_EQ(trace.type_of(trace.work.at(0)).name, "say \"hi\"\\q?[2J?");
  EXPECT_EQ(trace.work.at(2).amount, 1048576U);
}

TEST(PyTorchTrace, CountsWorkWithNoTimeAsDropped) {
  const Timeline trace = read(changed(sample("pytorch.json"), "1428625000660", "0"));
  EXPECT_EQ(trace.facts.dropped, 1);
  EXPECT_NEAR(trace.facts.wall.value(), 2e-3, 1e-8);
}

TEST(NsightExport, KeepsProcessesApartThatShareIds) {
  TextTables tables(sample("nsight-tables.txt"));
  const Timeline trace = read_nsight_export(tables, "report.sqlite");
  ASSERT_EQ(trace.work.size(), 4U);
  EXPECT_EQ(trace.device_of(trace.work[0]).name, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(trace.device_of(trace.work[1]).name, "NVIDIA L4");
  for (const TracedWork& work : trace.work)
    EXPECT_EQ(trace.threads[trace.calls.at(work.call).thread].process, trace.device_of(work).process);
  EXPECT_EQ(trace.type_of(trace.work[2]).host_memory, MemoryKind::pageable);
  EXPECT_EQ(trace.type_of(trace.work[3]).name, "CUDA graph 2");
}

TEST(NsightExport, TurnsPyTorchsRangesIntoOperators) {
  TextTables tables(sample("nsight-tables.txt"));
  const Timeline trace = read_nsight_export(tables, "report.sqlite");
  const TracedOperator& product = operator_behind(trace, trace.work.at(0));
  EXPECT_EQ(trace.type_of(product).name, "aten::mul");
  EXPECT_THAT(trace.type_of(product).inputs.at(0).tensors.at(0).shape, ElementsAre(8, 16));
  EXPECT_TRUE(trace.type_of(trace.operators.at(product.parent)).annotation);
  EXPECT_THAT(trace.range_names, ElementsAre("epoch", "forward"));
}

}  // namespace
}  // namespace headroom

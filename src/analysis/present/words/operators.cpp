// A profiler's trace, operator by operator: labels, verdicts, and why a part of it is not judged.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/judge/program/kernel_names.hpp"
#include "analysis/judge/thresholds.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/operators/operators.hpp"
#include "analysis/present/words/phrases.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

using program::Unjudged;

std::string tensor_text(const TracedTensor& tensor, std::string_view separator) {
  std::vector<std::string> sides;
  sides.reserve(tensor.shape.size());
  for (const std::int64_t length : tensor.shape) sides.push_back(std::to_string(length));
  return "[" + join(sides, separator) + "]";
}

/// The tensors that tell its calls apart: a product's factors, and otherwise the first two that differ.
std::string inputs_text(const OperatorType& type, const program::OperatorKind& kind) {
  const bool product = kind.family == Family::product && kind.work;
  std::vector<std::string> shapes;
  for (const OperatorInput& input : type.inputs) {
    if (input.kind == OperatorInput::Kind::tensor_list && input.tensors.size() > 2)
      return fmt::format("of {} tensors", input.tensors.size());
    for (const TracedTensor& tensor : input.tensors) {
      if (!tensor.shape.empty() && tensor.elements() > 0)
        shapes.push_back(tensor_text(tensor, product ? " x " : ","));
    }
  }
  if (product && shapes.size() >= 2) {
    const std::size_t first = shapes.size() > 2 && contains(type.name, "add") ? 1 : 0;
    return shapes[first] + " x " + shapes[first + 1];
  }
  if (kind.family == Family::attention && shapes.size() > 3) shapes.resize(3);
  shapes.erase(std::unique(shapes.begin(), shapes.end()), shapes.end());
  const bool by_input_alone = kind.family == Family::normalisation || kind.family == Family::fused;
  const std::size_t most = by_input_alone ? 1 : kind.family == Family::convolution ? 3 : 2;
  shapes.resize(std::min(shapes.size(), most));
  return join(shapes, " ");
}

std::string type_text(const OperatorType* type, const model::Operator& work) {
  if (work.arithmetic == DataType::tf32 && work.effort <= 1) return "tf32";
  if (type != nullptr && work.family == Family::copy && type->inputs.size() > 1 &&
      !type->inputs[1].tensors.empty()) {
    const std::vector<TracedTensor>& from = type->inputs[1].tensors;
    if (from[0].element != work.element && from[0].element != Element::unknown)
      return fmt::format("{} to {}", name_of(from[0].element), name_of(work.element));
    return std::string(name_of(work.element));
  }
  // Such a kernel's name gives only the size of an element.
  const bool untyped = work.family == Family::copy && work.element <= Element::int64;
  return untyped ? "" : std::string(name_of(work.element));
}

std::string operator_noun(Family family) {
  switch (family) {
    case Family::elementwise:
      return "elementwise pass";
    case Family::indexing:
      return "gather or scatter";
    case Family::optimiser:
      return "pass over a list of tensors";
    case Family::fused:
      return "fused kernel";
    default:
      return std::string(name_of(family));
  }
}

constexpr const char* record_shapes = "Record the trace with torch.profiler.profile(record_shapes=True).";

std::string how_to_judge(Unjudged why, const Timeline& trace) {
  switch (why) {
    case Unjudged::no_shapes:
      return record_shapes;
    case Unjudged::unclear_counters:
      return "`headroom kernel` counts the bytes that it needs, and --kernel-bytes NAME=SIZE states them.";
    case Unjudged::no_operator:
      if (trace.is_own())
        return "Run again with --counters, or state its bytes with --kernel-bytes NAME=SIZE.";
      if (trace.facts.recording.profiler == Profiler::nsight_systems)
        return "For a PyTorch program, record it with torch.profiler.profile(record_shapes=True).";
      return "Record a step without graphs, with ProfilerActivity.CPU among the activities and "
             "record_shapes=True.";
    case Unjudged::no_ceiling:
      return "Name the device with --device, or give its profile with --profile.";
    case Unjudged::no_model:
    case Unjudged::hidden_sizes:
      return "If you know a kernel's bytes and FLOPs, `headroom explain --op kernel` judges it.";
    case Unjudged::waiting_for_ranks:
      return "The folder of all the ranks' traces shows which one is late.";
    case Unjudged::unknown_link:
      return "--device names the card, and --link the network, such as \"8x InfiniBand NDR\".";
    default:
      return "";
  }
}

/// To follow "is in".
const char* unjudged_part(Unjudged why) {
  switch (why) {
    case Unjudged::no_shapes:
      return "operators whose shapes were not recorded";
    case Unjudged::no_operator:
      return "kernels that the trace ties to no operator";
    case Unjudged::no_model:
      return "operators that Headroom has no model of";
    case Unjudged::hidden_sizes:
      return "operators whose work the recorded shapes do not settle";
    case Unjudged::other_copy:
      return "copies and memsets whose size or route the trace does not give";
    case Unjudged::communication:
      return "communication between GPUs whose kind or size the trace does not give";
    case Unjudged::waiting_for_ranks:
      return "collectives that may be waiting for other ranks";
    case Unjudged::unknown_link:
      return "collectives whose link or network is not known";
    case Unjudged::miscounted:
      return "operators that did less work than their shapes suggest";
    case Unjudged::shared_device:
      return "operators that shared the GPU with other kernels";
    case Unjudged::unclear_counters:
      return "kernels whose counters do not show how much of their traffic is useful";
    case Unjudged::no_ceiling:
      break;
  }
  return "work for which this device's ceiling is not known";
}

std::string why_unjudged(Unjudged why, const Judgement& c) {
  switch (why) {
    case Unjudged::no_shapes:
      return "its shapes were not recorded, and its kernels' names do not give its size.";
    case Unjudged::no_operator:
      return "the trace ties this kernel to no operator, and its name does not give its size.";
    case Unjudged::no_model:
      return "Headroom has no model of this operator's bytes and arithmetic.";
    case Unjudged::hidden_sizes:
      return "its work depends on more than the trace records of its inputs.";
    case Unjudged::other_copy:
      return "the trace does not give its size, or the route that it takes.";
    case Unjudged::communication:
      return "the trace does not give this exchange's kind and size, so it is not held to a ceiling.";
    case Unjudged::waiting_for_ranks:
      return fmt::format("it took {} where {} is normal, but that may be a wait for other ranks.",
                         to_text(*c.seen.time), to_text(c.expected->total()));
    case Unjudged::unknown_link:
      return "the trace does not show which link or network this collective takes.";
    case Unjudged::miscounted:
      return fmt::format(
          "the work that Headroom counts from its shapes cannot be done in {}, so that count is wrong.",
          to_text(*c.seen.time));
    case Unjudged::shared_device:
      return fmt::format("it took {} where {} is normal, but other kernels ran beside it.",
                         to_text(*c.seen.time), to_text(c.expected->total()));
    case Unjudged::unclear_counters:
      return "the counters do not show how much of its traffic is useful: its accesses may waste most of "
             "each sector.";
    case Unjudged::no_ceiling:
      break;
  }
  return "this device's ceiling for it is not known.";
}

std::string layout_advice(const program::OperatorKind& kind, const Timeline& trace) {
  const auto converts = [&](std::uint32_t part) {
    return kernel_traits(trace.work_types[part].name).converts_layout;
  };
  if (kind.work->few_channels == FewChannels::in_patches) {
    return "So few channels keep it off the fast kernels. Its windows do not overlap, so it is a Linear "
           "layer "
           "on the image reshaped into patches.";
  }
  if (std::any_of(kind.parts.begin(), kind.parts.end(), converts))
    return "Its time includes converting between NCHW and NHWC, which channels_last tensors do not need.";
  if (kind.work->transposes)
    return "Its tensors run through memory in different orders, so not all of its accesses coalesce.";
  return "";
}

std::string operator_advice(const Judgement& c, const program::OperatorKind& kind, const Timeline& trace) {
  if (c.is(Outcome::latency_bound)) return "Only fewer, larger operators can save much of this time.";
  if (std::string layout = layout_advice(kind, trace); !layout.empty()) return layout;
  const bool broadcasts = std::any_of(kind.parts.begin(), kind.parts.end(), [&](std::uint32_t part) {
    const std::string& name = trace.work_types[part].name;
    return contains(name, "at::native::elementwise_kernel") || contains(name, "unrolled_elementwise_kernel");
  });
  if (c.is(Outcome::headroom) && broadcasts && kind.parts.size() == 1) {
    return "PyTorch does not vectorise this kernel, as an operand is broadcast, strided or converted. "
           "torch.compile generates one for these very shapes.";
  }
  if (c.is(Outcome::headroom) && kind.family == Family::convolution && !trace.facts.recording.rocm)
    return "With torch.backends.cudnn.benchmark = True, cuDNN times its kernels and keeps the fastest.";
  const bool reduces = kind.family == Family::reduction || kind.family == Family::normalisation ||
                       kind.family == Family::softmax || kind.family == Family::pooling;
  if (c.is(Outcome::headroom) && reduces)
    return "This is one kernel for every shape. torch.compile generates one for this shape, which may be "
           "faster.";
  const double gain = *c.time / c.expected->total().low;
  if (!c.is(Outcome::at_limit) || c.expected->from_cache || gain < notable_gain * notable_gain) return "";
  return fmt::format("What tuned kernels reach at this shape is an estimate. Its top would be {} as fast.",
                     times_text(gain));
}

struct UnjudgedTime {
  Unjudged why;
  Nanos time = 0;
  const program::Group* costliest = nullptr;
};

/// The largest first.
std::vector<UnjudgedTime> unjudged_times(const ProgramJudgement& judged) {
  std::map<Unjudged, UnjudgedTime> by_reason;
  for (const program::Group& group : judged.groups) {
    if (group.unjudged)
      by_reason.try_emplace(*group.unjudged, UnjudgedTime{*group.unjudged, 0, &group}).first->second.time +=
          group.weight;
  }
  std::vector<UnjudgedTime> times;
  times.reserve(by_reason.size());
  for (const auto& entry : by_reason) times.push_back(entry.second);
  std::stable_sort(times.begin(), times.end(), [](const auto& a, const auto& b) { return a.time > b.time; });
  return times;
}

}  // namespace

std::string operator_label(const Timeline& trace, const program::OperatorKind& kind) {
  const OperatorType* type = kind.type == no_index ? nullptr : &trace.operator_types[kind.type];
  const std::string& kernel = trace.work_types[kind.main_part].name;
  std::string label = type != nullptr ? type->name : program::functor_name(kernel);
  const std::string inputs = type != nullptr ? inputs_text(*type, kind) : "";
  if (!inputs.empty()) {
    label += " " + inputs;
  } else if (kind.work) {
    label += fmt::format(" [{}]", to_text(kind.work->bytes()));
  }
  if (!kind.work) {
    // The operator's name stands for the kernel's namespace.
    const std::string brief = program::functor_name(kernel);
    return fmt::format("{}: {}", label, brief.substr(brief.rfind(':') + 1));
  }
  const std::string numbers = type_text(type, *kind.work);
  return numbers.empty() ? label : fmt::format("{}, {}", label, numbers);
}

std::string operator_reason(const Judgement& c) {
  const std::string what = operator_noun(c.seen.operation->family);
  if (c.is(Outcome::latency_bound))
    return fmt::format("this {} is so small that fixed cost sets its {}.", what, to_text(*c.time));
  const std::string rate =
      c.expected->bound_by_arithmetic ? to_text(*c.seen.flops / *c.time) : to_text(*c.seen.rate);
  return fmt::format("this {} takes {} ({}), where a tuned kernel needs {} at this shape.", what,
                     to_text(*c.time), rate, to_text(c.expected->total()));
}

void add_operator_words(const ProgramJudgement& judged, const program::Group& group, Verdict& verdict) {
  const Timeline& trace = judged.trace;
  if (group.unjudged) {
    verdict.summary = "Unknown: " + why_unjudged(*group.unjudged, group.judged);
    verdict.advice = how_to_judge(*group.unjudged, trace);
    verdict.borderline = false;
  }
  const WorkType& first = trace.work_types[group.type];
  if (group.kind == no_index) {
    if (const TracedSource* source = trace.source_of_call(group.call)) verdict.source = source_line(*source);
    const auto family = first.kind == WorkKind::kernel ? kernel_traits(first.name).family : std::nullopt;
    if (family && !first.communicates) verdict.family = name_of(*family);
    return;
  }
  const program::OperatorKind& kind = judged.operators.kinds[group.kind];
  verdict.label = operator_label(trace, kind);
  if (kind.type != no_index) verdict.operator_name = trace.operator_types[kind.type].name;
  if (kind.family) verdict.family = name_of(*kind.family);
  if (kind.source != no_index) verdict.source = source_line(trace.sources[kind.source]);
  const bool advisable =
      group.judged.seen.operation && (!trace.is_own() || trace.facts.framework == Framework::pytorch);
  if (!group.unjudged) verdict.advice = advisable ? operator_advice(group.judged, kind, trace) : "";
}

std::string unjudged_operators_text(const ProgramJudgement& judged) {
  const std::vector<UnjudgedTime> times = unjudged_times(judged);
  const double share = 1 - *judged.run.judged_share;
  if (times.empty())
    return fmt::format("{} of the device's time is in groups too small to list.", percent(share));
  const Unjudged why = times[0].why;
  const bool one_reason = to_seconds(times[0].time) > judged.device_time * (share * 0.85);
  const char* remedy = why == Unjudged::no_shapes ? "; record_shapes=True records them" : "";
  if (why == Unjudged::no_ceiling) remedy = "; --device or --profile gives it";
  return fmt::format("{} of the device's time {} {}{}.", percent(share),
                     one_reason ? "is in" : "has no verdict, above all in", unjudged_part(why), remedy);
}

std::vector<std::string> notes_on_unjudged_operators(const ProgramJudgement& judged) {
  constexpr double least_share = 0.02;
  std::vector<std::string> notes;
  for (const UnjudgedTime& part : unjudged_times(judged)) {
    const double share = to_seconds(part.time) / judged.device_time;
    if (!(share >= least_share)) break;
    const std::string how = how_to_judge(part.why, judged.trace);
    const std::string& example = part.costliest->name;
    notes.push_back(fmt::format("Not judged: {} of the device's time is in {}{}{}.{}{}", percent(share),
                                unjudged_part(part.why), example.empty() ? "" : ", such as ", example,
                                how.empty() ? "" : " ", how));
  }
  return notes;
}

}  // namespace headroom

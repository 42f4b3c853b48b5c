// The answer on a program that has steps: its first line, its outlook, and each finding's place in the code.

#include <fmt/format.h>

#include <algorithm>

#include "analysis/judge/thresholds.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/names.hpp"
#include "analysis/present/words/phrases.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

using program::StepGrounds;

bool mostly_stalled(const ProgramJudgement& judged) { return judged.stalled * 5 > *judged.run.step; }

std::string how_steps_were_found(const program::Steps& steps) {
  if (steps.grounds == StepGrounds::whole) {
    return "No step is marked and none repeats, so the whole trace is taken as one step. Record a few steps "
           "after "
           "warming up, and call the profiler's step() after each.";
  }
  const std::string by = steps.grounds == StepGrounds::marks ? "by the profiler's marks"
                         : steps.grounds == StepGrounds::ranges
                             ? fmt::format("by the range '{}'", steps.range)
                             : "by the repetition of its kernels";
  if (steps.all.size() == 1) return fmt::format("The trace has one step, {}.", by);
  const auto [least, most] = std::minmax_element(
      steps.all.begin(), steps.all.end(),
      [](const program::TracedStep& a, const program::TracedStep& b) { return a.time < b.time; });
  const std::size_t first = steps.first_steady + 1;
  const std::string which = steps.steady_count == 1
                                ? fmt::format("the {}", ordinal(first))
                                : fmt::format("the mean of the {} to the {}", ordinal(first),
                                              ordinal(first + steps.steady_count - 1));
  return fmt::format(
      "The trace has {} steps, {}, of {} to {}. The answer is for {}; the tables cover the whole trace.",
      steps.all.size(), by, to_text(to_seconds(least->time)), to_text(to_seconds(most->time)), which);
}

std::string what_holds(const ProgramJudgement& judged) {
  if (mostly_stalled(judged)) return "work that the trace does not show";
  switch (judged.held_by) {
    case Holder::host:
      return fmt::format("the host, as the device works for only {} of it", to_text(judged.busy_after));
    case Holder::copies:
      return "the copies between host and device";
    case Holder::communication:
      return "communication with other GPUs, and waiting for them";
    default:
      return "the device's kernels";
  }
}

std::string outlook_of(const ProgramJudgement& judged) {
  const RunSummary& run = judged.run;
  const bool fixes = *run.step_after < *run.step;
  std::string text = fixes ? fmt::format("With all the fixes a step takes about {}, and is then held by {}.",
                                         to_text(*run.step_after), what_holds(judged))
                           : fmt::format("The step is held by {}.", what_holds(judged));
  if (!judged.arithmetic) return text;
  const std::string_view type = name_of(*judged.arithmetic);
  if (!fixes)
    return text + fmt::format(" Its arithmetic is {} of the {} peak.", percent(*run.peak_share), type);
  return text + fmt::format(" Its arithmetic is then {} of the {} peak, against {} now.",
                            percent(*run.peak_share_after), type, percent(*run.peak_share));
}

/// The outermost operator that the user can have called: `aten::item`, not the copy inside it.
std::uint32_t called_by_user(const Timeline& trace, std::uint32_t op) {
  while (trace.operators[op].parent != no_index) {
    const std::uint32_t parent = trace.operators[op].parent;
    if (!starts_with(trace.type_of(trace.operators[parent]).name, "aten::")) break;
    op = parent;
  }
  return op;
}

}  // namespace

SourceLine source_line(const TracedSource& source) {
  return {source.file, source.line, source.line == 0 ? source.function : ""};
}

std::string step_times_text(const RunSummary& run, bool whole) {
  const std::string text =
      fmt::format("{} takes {}", whole ? "The traced work" : "A step", to_text(*run.step));
  return text + (*run.step_after < *run.step
                     ? fmt::format(" and could take about {}.", to_text(*run.step_after))
                     : ".");
}

std::string step_summary(const ProgramJudgement& judged, const Answer& answer, const std::string& unjudged) {
  const RunSummary& run = judged.run;
  std::string text = step_times_text(run, judged.steps.grounds == StepGrounds::whole);
  const bool saves = *run.step_after < *run.step;
  if (mostly_stalled(judged)) {
    text += fmt::format(
        " For {} of it the device has work queued but runs none that was recorded: it may be "
        "busy with earlier work, or with another process.",
        to_text(judged.stalled));
  }
  if (!unjudged.empty()) return text + " Not judged: " + unjudged;
  if (saves || mostly_stalled(judged)) return text;

  if (judged.mostly_idle)
    return text + fmt::format(" No saving can be promised, but the device works for only {} of it.",
                              to_text(*run.step_busy));
  if (judged.healthy_share < healthy_program_share) {
    text += fmt::format(" No saving can be promised, but only {} of the device's time is at its limit",
                        percent(judged.healthy_share));
    return text + (judged.slow_group ? fmt::format("; {} is under its ceiling.",
                                                   answer.run->groups[*judged.slow_group].label)
                                     : ".");
  }
  if (judged.partial || !judged.trace.facts.problems.empty())
    return text + " No avoidable time shows in the part that was recorded.";
  return text + fmt::format(" Healthy: the device is kept busy, and {} of its time is at its limit.",
                            percent(judged.healthy_share));
}

void add_step_words(const ProgramJudgement& judged, Answer& answer) {
  const RunSummary& run = judged.run;
  answer.run->outlook = outlook_of(judged);
  answer.notes.push_back(how_steps_were_found(judged.steps));
  if (judged.steps.all[judged.steps.first_steady].disturbed) {
    answer.notes.emplace_back(
        "Those steps were slowed by learning their operators, so the host's time in them is an estimate. The "
        "others were too few, or had other shapes.");
  }
  if (*run.traced_step > *run.step * 1.02) {
    answer.notes.push_back(
        fmt::format("Under the {} a step took {}. Its cost is estimated from the events that it "
                    "recorded, and taken out.",
                    judged.trace.is_own() ? "collector" : "profiler", to_text(*run.traced_step)));
  }
  if (judged.trace.sources.empty() && !judged.findings.empty() &&
      judged.trace.facts.recording.profiler == Profiler::pytorch)
    answer.notes.emplace_back("Record with with_stack=True to get each cause's line in your code.");
}

void add_place_and_step(const ProgramJudgement& judged, const model::Finding& found, Finding& finding) {
  const Timeline& trace = judged.trace;
  const Place& place = found.place;
  const TracedSource* source = trace.source_of_call(place.call.value_or(no_index));
  if (place.op) {
    const TracedOperator& op = trace.operators[called_by_user(trace, *place.op)];
    if (source == nullptr && op.source != no_index) source = &trace.sources[op.source];
    if (place.kinds.empty()) finding.operators.push_back(trace.type_of(op).name);
  }
  for (const std::uint32_t kind : place.kinds) {
    const std::string label = operator_label(trace, judged.operators.kinds[kind]);
    if (std::find(finding.operators.begin(), finding.operators.end(), label) == finding.operators.end())
      finding.operators.push_back(label);
  }
  if (source != nullptr) finding.source = source_line(*source);
  finding.saving_measured = found.timed;
  finding.step_after = found.step_after;
  if (!found.step) return;
  finding.step_saving = found.step->saving;
  finding.step_after = found.step->after;
}

}  // namespace headroom

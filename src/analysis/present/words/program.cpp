// A traced program's answer: its first line, its notes and the labels of its groups.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/model/text.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

bool is_windowed(const TraceFacts& facts) {
  return facts.window_start > Seconds(0) || facts.window_end < facts.wall;
}

std::string why_empty(const Timeline& trace) {
  const TraceFacts& facts = trace.facts;
  if (facts.dropped > 0) return "Nothing to judge: the records of the program's GPU work were dropped.";
  if (!facts.problems.empty())
    return fmt::format("Nothing to judge, as no GPU work could be recorded: {}.", join(facts.problems, "; "));
  if (facts.cut_short) return "Nothing to judge: the program ended before any of its GPU work was recorded.";
  if (is_windowed(facts)) {
    return facts.window_start >= facts.wall
               ? fmt::format("Nothing to judge: the program ended after {}, before the --delay was over.",
                             to_text(facts.wall))
               : fmt::format("Nothing to judge: there was no GPU work between {} and {}.",
                             to_text(facts.window_start), to_text(facts.window_end));
  }
  return trace.calls.empty()
             ? "Nothing to judge: no call to CUDA or OpenCL was seen. Either the program made none, or "
               "it made them where tracing cannot follow: under sudo, in a container, on another host, or "
               "behind a launcher that drops the environment. Then put `headroom run` inside that, just "
               "before the program."
             : "Nothing to judge: the program set up a device, but ran no GPU work on it.";
}

void add_notes_on_the_run(const TraceFacts& facts, bool has_work, Answer& answer) {
  std::vector<std::string>& notes = answer.notes;
  if (!facts.ending.empty()) {
    notes.push_back(
        fmt::format("Partial: the program {}, and this covers what was recorded until then.", facts.ending));
  } else if (facts.cut_short) {
    notes.emplace_back(
        "Partial: a process ended without its exit handlers, or was still running, so its last operations "
        "may be missing.");
  } else if (facts.exit_status != 0) {
    notes.push_back(fmt::format("The program exited with status {}.", facts.exit_status));
  }
  if (facts.recording.file_cut_off) {
    notes.push_back(
        fmt::format("Partial: the file is cut off, and is judged as far as it goes, for {}. Work that it "
                    "lacks may look like idle time.",
                    to_text(facts.wall)));
  }
  if (facts.dropped > 0 && facts.recording.profiler != Profiler::none) {
    notes.push_back(fmt::format(
        "Partial: the profiler gave no true times for {:.0f} of the device's operations.", facts.dropped));
  } else if (facts.dropped > 0) {
    notes.push_back(fmt::format(
        "Partial: {:.0f} records were dropped (unfinished at exit, or no room in memory or in TMPDIR).",
        facts.dropped));
  }
  if (!has_work) return;
  if (is_windowed(facts)) {
    notes.push_back(fmt::format("This is the window from {} to {} of a run of {}.",
                                to_text(facts.window_start), to_text(facts.window_end), to_text(facts.wall)));
  }
  for (const std::string& problem : facts.problems)
    notes.push_back(fmt::format("Some work may be missing: {}.", problem));
  notes.insert(notes.end(), facts.notes.begin(), facts.notes.end());
}

/// Whether each group that has no verdict says why.
bool has_reasons(const Timeline& trace) { return !trace.is_own() || trace.was_learned(); }

/// Why `run` knows less of the kernels than it might.
void add_notes_on_what_is_missing(const ProgramJudgement& judged, Answer& answer) {
  const TraceFacts& facts = judged.trace.facts;
  if (!judged.trace.is_own() || judged.unjudged_kernels == Seconds(0)) return;
  if (!facts.no_counters.empty())
    answer.notes.push_back(fmt::format("No counters were sampled: {}.", facts.no_counters));
  if (facts.framework == Framework::pytorch && judged.trace.operators.empty()) {
    answer.notes.emplace_back(
        "No operators were learned. That needs a loop in Python's main thread, and a PyTorch with its "
        "profiler. "
        "`headroom explain` takes a trace that the program records itself.");
  }
}

/// Empty where enough of the device's time is judged for that to go unsaid.
std::string unjudged_text(const ProgramJudgement& judged) {
  const double share = *judged.run.judged_share;
  if (share >= healthy_program_share) return "";
  if (has_reasons(judged.trace)) return unjudged_operators_text(judged);
  return fmt::format(
      "{} of the device's {} is in work whose speed a trace does not show; {}--kernel-bytes NAME=SIZE judges "
      "a kernel.",
      percent(1 - share), to_text(judged.device_time), judged.api == Api::cuda ? "--counters or " : "");
}

/// What is lost, or nothing if no loss shows.
std::string loss_text(const ProgramJudgement& judged, const Answer& answer) {
  const RunSummary& run = judged.run;
  if (run.avoidable > Seconds(0)) {
    Seconds certain;
    for (const model::Finding& found : judged.findings) {
      if (found.shown()) certain += found.saving.value_or(Seconds(0));
    }
    const std::string of_all = fmt::format("{} of these {}", to_text(run.avoidable), to_text(run.wall));
    if (certain == Seconds(0)) return fmt::format("Up to {} may be avoidable.", of_all);
    return certain < run.avoidable * 0.999
               ? fmt::format("Up to {} are avoidable, {} of them for certain.", of_all, to_text(certain))
               : fmt::format("{} are avoidable.", of_all);
  }
  if (judged.slow_group) {
    const OperationGroup& slow = answer.run->groups[*judged.slow_group];
    return fmt::format("No saving can be promised, but {} runs under its ceiling and takes {} of these {}.",
                       slow.label, to_text(slow.total), to_text(run.wall));
  }
  return "";
}

/// A kernel that loses more than all the savings, but for which no fix is known.
std::string slow_group_text(const ProgramJudgement& judged, const Answer& answer) {
  if (!judged.slow_group || judged.run.avoidable == Seconds(0)) return "";
  const program::Group& slow = judged.groups[*judged.slow_group];
  const Seconds lost = to_seconds(slow.total) * (1 - slow.judged.share_of_ceiling().value_or(1));
  if (slow.judged.seen.op != Op::kernel || lost < judged.run.avoidable * 2) return "";
  return fmt::format(" Besides, {} runs under its ceiling and takes {}.",
                     answer.run->groups[*judged.slow_group].label, to_text(to_seconds(slow.total)));
}

std::string whole_run_summary(const ProgramJudgement& judged, const Answer& answer,
                              const std::string& unjudged) {
  const RunSummary& run = judged.run;
  if (const std::string loss = loss_text(judged, answer); !loss.empty())
    return loss + slow_group_text(judged, answer) + (unjudged.empty() ? "" : " More may be: " + unjudged);
  const bool whole = !judged.partial && judged.trace.facts.problems.empty();
  if (!unjudged.empty())
    return fmt::format("Not judged: {} No time is lost between the operations{}.", unjudged,
                       whole ? "" : " that were recorded");
  if (!whole) return "No avoidable time shows in the part that was recorded.";
  if (judged.mostly_idle) {
    return fmt::format("No avoidable time in how the device is used, but it works for only {} of {}.",
                       to_text(run.step_busy.value_or(judged.busy)),
                       run.step ? "a step" : "these " + to_text(run.wall));
  }
  if (judged.healthy_share < healthy_program_share) {
    return fmt::format("No saving can be promised, but only {} of the device's {} is at its limit.",
                       percent(judged.healthy_share), to_text(judged.device_time));
  }
  return fmt::format("Healthy: none of these {} is lost in how the device is used{}.", to_text(run.wall),
                     run.cpu_avoidable > Seconds(0) ? ", though a CPU core spins meanwhile" : "");
}

std::string program_summary(const ProgramJudgement& judged, const Answer& answer) {
  const std::string unjudged = unjudged_text(judged);
  if (judged.steps.found()) return step_summary(judged, answer, unjudged);
  const std::string of_run = whole_run_summary(judged, answer, unjudged);
  if (!judged.run.step) return of_run;
  const std::string of_step = step_times_text(judged.run);
  return judged.run.step_after < judged.run.step ? of_step + " " + of_run : of_run + " " + of_step;
}

std::string group_label(const program::Group& group, const WorkType& type) {
  if (const Observation& seen = group.judged.seen; is_collective(seen.op))
    return fmt::format("{} of {} on {} GPUs", name_of(seen.op), to_text(*seen.size), *seen.gpus);
  const char* about = group.one_size ? "" : "about ";
  std::string label = fmt::format("{} {}{}", group.name.empty() ? name_of(type.kind) : group.name, about,
                                  binary_text(Bytes(group.amount)));
  if (type.kind == WorkKind::other && group.amount == 0) label = group.name;
  if (type.host_memory) label += fmt::format(", {}", name_of(*type.host_memory));
  if (type.kind == WorkKind::kernel) {
    const std::string shape = type.block == 0 ? " items" : fmt::format(" x {}", type.block);
    label = fmt::format("{} [{}{:.0f}{}]", group.name, about, group.amount, shape);
    // Some profilers give no grid.
    if (group.amount == 0) label = group.name;
  }
  return group.range.empty() ? label : fmt::format("{} in {}", label, group.range);
}

std::string bound_reason(const program::BufferBound& bound) {
  const Judgement& once = bound.of_one_pass;
  const std::string size = to_text(*once.seen.bytes);
  if (bound.use == program::BufferUse::part)
    return fmt::format("this kernel seems to touch only a part of its {} of buffers.", size);
  const std::string most = to_text(bound.most_bytes / *once.time);
  if (bound.use == program::BufferUse::far_slower) {
    return fmt::format(
        "its {} of buffers need at most {}, where the memory allows {}. Arithmetic, or the order of "
        "its accesses, sets its time.",
        size, most, to_text(once.expected_rates()));
  }
  return fmt::format(
      "if this kernel updates buffers in place, it may be at the limit, with up to {}. If not, it moves {}, "
      "where the memory allows {}.",
      most, to_text(*once.seen.rate), to_text(once.expected_rates()));
}

Verdict group_verdict(const program::Group& group, const WorkType& type, Api api) {
  const Judgement& c = group.judged;
  if (type.kind == WorkKind::other) {
    Verdict verdict{Op::copy, Outcome::unknown, group_label(group, type), c.spec().name,
                    "Unknown: there is no ceiling for this kind of operation."};
    verdict.time = c.seen.time;
    return verdict;
  }
  Verdict verdict = worded(c, api == Api::opencl ? Toolkit::opencl : Toolkit::cuda);
  verdict.label = group_label(group, type);
  if (type.kind == WorkKind::kernel && !group.has_traffic && c.is(Outcome::unknown)) {
    verdict.summary = group.buffers
                          ? "Unknown: " + bound_reason(*group.buffers)
                          : "Unknown: a trace does not hold a kernel's bytes, so its bandwidth is not known.";
    verdict.advice = fmt::format("{} its bytes with --kernel-bytes NAME=SIZE.",
                                 api == Api::cuda ? "Run again with --counters, or state" : "State");
  }
  return verdict;
}

void add_groups(const ProgramJudgement& judged, Answer& answer) {
  const Timeline& trace = judged.trace;
  RunSummary& run = *answer.run;
  double listed = 0;
  for (const program::Group& group : judged.groups) {
    answer.verdicts.push_back(group_verdict(group, trace.work_types[group.type], judged.api));
    add_operator_words(judged, group, answer.verdicts.back());
    run.groups.push_back({answer.verdicts.back().label, group.count, to_seconds(group.total)});
    if (!judged.group_steps.empty()) {
      run.groups.back().in_step = judged.group_steps[run.groups.size() - 1];
      if (answer.verdicts.back().operator_name.empty()) run.groups.back().kernel = group.name;
    }
    const std::size_t parts = group.kind == no_index ? 1 : judged.operators.kinds[group.kind].parts.size();
    listed += group.count * static_cast<double>(parts);
  }
  if (listed < run.operations) {
    answer.notes.push_back(
        fmt::format("The {} costliest groups are listed. The findings cover the other {:.0f} operations too.",
                    judged.groups.size(), run.operations - listed));
  }
  const auto was_counted = [](const program::Group& group) { return group.judged.seen.counts != nullptr; };
  if (std::any_of(judged.groups.begin(), judged.groups.end(), was_counted)) {
    answer.notes.emplace_back(
        "Kernels' bytes and arithmetic were counted by Oclgrind in a sample of their work-groups. Where "
        "groups "
        "share data, the bytes are a bound. Lines are those of the source as the program passed it.");
  }
  const auto by_buffers = [](const program::Group& group) { return group.buffers && group.has_traffic; };
  if (std::any_of(judged.groups.begin(), judged.groups.end(), by_buffers)) {
    answer.notes.emplace_back(
        "A kernel's rate here is a bound: it takes the kernel to pass once over all the buffers that it was "
        "given. --kernel-bytes NAME=SIZE states the true bytes.");
  }
  for (std::size_t index = 0, told = 0; index < judged.groups.size() && told < 3; ++index) {
    const program::Group& group = judged.groups[index];
    if (!group.buffers || !group.judged.is(Outcome::unknown) ||
        to_seconds(group.total) * 20 < judged.device_time)
      continue;
    answer.notes.push_back(
        fmt::format("{} is not judged: {}", run.groups[index].label, bound_reason(*group.buffers)));
    ++told;
  }
  if (has_reasons(trace)) {
    for (const std::string& note : notes_on_unjudged_operators(judged)) answer.notes.push_back(note);
  } else if (judged.unjudged_kernels > Seconds(0) && unjudged_text(judged).empty()) {
    answer.notes.push_back(fmt::format(
        "The kernels' own speed ({}) is not judged, since a trace does not hold their bytes. "
        "{}--kernel-bytes NAME=SIZE states them.",
        to_text(judged.unjudged_kernels), judged.api == Api::cuda ? "--counters reads them, and " : ""));
  }
  for (const KernelTraffic& traffic : trace.facts.traffic) {
    const auto named = [&](const WorkType& type) {
      return type.kind == WorkKind::kernel && contains(type.name, traffic.name);
    };
    if (traffic.stated() && std::none_of(trace.work_types.begin(), trace.work_types.end(), named)) {
      answer.notes.push_back(fmt::format(
          "No kernel's name holds '{}', so the bytes stated for it were not used.", traffic.name));
    }
  }
}

Toolkit toolkit_of(Api api, Framework framework) {
  if (api == Api::opencl) return Toolkit::opencl;
  if (framework == Framework::pytorch) return Toolkit::pytorch;
  return framework == Framework::cupy ? Toolkit::cupy : Toolkit::cuda;
}

}  // namespace

Answer worded(const ProgramJudgement& judged) {
  const Timeline& trace = judged.trace;
  Answer answer;
  answer.partial = judged.partial;
  answer.run = judged.run;
  add_notes_on_the_run(trace.facts, !trace.work.empty(), answer);
  if (trace.work.empty()) {
    answer.summary = why_empty(trace);
    return answer;
  }

  add_groups(judged, answer);
  const Reader reader(judged.machine.devices.front(), Op::kernel,
                      toolkit_of(judged.api, trace.facts.framework));
  for (const model::Finding& found : judged.findings) {
    answer.findings.push_back(worded(found, reader));
    add_place_and_step(judged, found, answer.findings.back());
  }
  add_notes_on_what_is_missing(judged, answer);
  if (judged.steps.found()) add_step_words(judged, answer);
  if (judged.job != nullptr) add_rank_notes(*judged.job, answer);
  for (const DeviceProfile& device : judged.machine.devices) {
    const auto same = [&](const DeviceProfile& other) {
      return other.id == device.id && other.spec.name == device.spec.name;
    };
    if (std::none_of(answer.devices.begin(), answer.devices.end(), same)) answer.devices.push_back(device);
    add_busy_warning(device, answer.findings);
  }
  answer.summary = program_summary(judged, answer);
  return answer;
}

}  // namespace headroom

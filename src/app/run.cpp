#include "app/run.hpp"

#include "analysis/explain/predictions.hpp"
#include "analysis/explain/trace_ceilings.hpp"
#include "analysis/judge/program/replacements.hpp"
#include "analysis/model/text.hpp"
#include "app/explain.hpp"
#include "headroom/error.hpp"
#include "machine/backends/inventory.hpp"
#include "machine/benchmarks/replacements.hpp"
#include "machine/collectors/counters.hpp"
#include "machine/collectors/record_program.hpp"
#include "machine/kernel/traced_launches.hpp"
#include "machine/system/files.hpp"
#include "machine/system/saved_files.hpp"

namespace headroom {
namespace {

/// A year: far beyond any run, and far from overflowing a count of nanoseconds.
constexpr Seconds longest_window(3.2e7);

void check_options(const RunOptions& options) {
  if (options.command.empty())
    throw InputError("there is no program to run: headroom run -- PROGRAM [ARGS]...");
  if (options.delay.value_or(Seconds(0)) > longest_window ||
      options.duration.value_or(Seconds(0)) > longest_window) {
    throw InputError("--delay and --duration can be a year at most");
  }
  if (options.counters && (options.delay || options.duration)) {
    throw InputError(
        "--counters runs the whole program again, so it cannot go with --delay or --duration; use "
        "--kernel-bytes");
  }
  if (options.counters && (options.steps || options.no_counters))
    throw InputError(
        "--counters runs the whole program again, so it cannot go with --steps or --no-counters");
  if (options.steps && options.duration)
    throw InputError("--steps and --duration both say when to stop; give one");
  if (!options.trace_file.empty()) require_writable(options.trace_file);
}

/// A failure leaves the savings as estimates.
std::vector<TimedReplacement> time_here(const std::vector<TimedReplacement>& wanted,
                                        DeviceProfile device) try {
  if (device.state.busy.value_or(false)) return {};
  const std::unique_ptr<Device> opened = find_devices({device.id}).devices.front().open();
  BenchSettings settings;
  for (const TimedReplacement& one : wanted) settings.size = std::max(settings.size, count_of(one.bytes / 2));
  settings.size = std::min(settings.size, count_of(opened->free_memory().value_or(Bytes(0)) / 8));
  Bench bench(*opened, device, settings);
  return time_replacements(bench, wanted);
} catch (const Error&) {
  return {};
}

/// Judges the trace, and again if what its fixes would run could be timed.
Answer explain_with_timings(Timeline& trace, const std::vector<DeviceProfile>& ceilings,
                            const std::vector<std::string>& notes) {
  const Machine machine(ceilings);
  const ProgramJudgement judged = judge_program(trace, machine);
  const std::vector<TimedReplacement> wanted = program::replacements_to_time(judged);
  if (!wanted.empty())
    trace.facts.replacements =
        time_here(wanted, ceilings[trace.work_types[judged.groups.front().type].device]);
  return trace.facts.replacements.empty() ? explain_judged(judged, notes)
                                          : explain_timeline(trace, ceilings, notes);
}

Answer judge_run(Timeline trace, const RunOptions& options, const std::vector<Target>& targets,
                 std::vector<std::string> notes, bool still_running) {
  if (options.no_counters) trace.facts.no_counters = "--no-counters turned them off";
  add_stated_bytes(trace, options.judging);
  if (trace.facts.ending.empty()) count_opencl_kernels(trace);
  const std::atomic<bool> ended_early(still_running || !trace.facts.ending.empty());
  if (options.counters && ended_early)
    trace.facts.notes.emplace_back("No hardware counters were read, since the program ended early.");
  if (options.counters && !ended_early && !trace.work.empty()) {
    if (options.on_step) options.on_step("Running the program again to read hardware counters.");
    count_kernel_traffic(trace);
  }

  // Whoever stopped the program is not kept waiting for benchmarks, and one that still runs would spoil them.
  // Saved results and estimates then serve.
  MeasureOptions how = options.measuring;
  if (ended_early) how.stop = &ended_early;
  std::vector<DeviceProfile> ceilings;
  if (!options.judging.devices.empty()) {
    ceilings = ceilings_among(options.judging.devices, trace, notes);
  } else if (!trace.work.empty()) {
    ceilings = ceilings_here(trace, describe_devices().devices, this_machine(how), notes);
  }
  const bool device_at_hand = options.judging.devices.empty() && !ended_early;
  Answer answer = device_at_hand ? explain_with_timings(trace, ceilings, notes)
                                 : explain_timeline(trace, ceilings, notes);
  add_predictions(trace, ceilings, targets, answer);
  try {
    if (!options.trace_file.empty()) save_trace(options.trace_file, trace, answer.devices);
  } catch (const InputError& error) {
    // The run cannot be had again, so its report must still come out.
    answer.notes.push_back(fmt::format("The trace was not saved: {}.", error.what()));
  }
  return answer;
}

}  // namespace

int run_program(const RunOptions& options, const std::function<void(Answer)>& report) {
  check_options(options);
  std::vector<std::string> notes;
  const std::vector<Target> targets =
      options.predict.empty() ? std::vector<Target>()
                              : find_targets(options.predict, {}, {this_machine(options.measuring)}, notes);
  std::exception_ptr failure;
  const auto on_steps = [&](Timeline trace) {
    // The program must be waited for, whatever happens here.
    try {
      Answer answer = judge_run(std::move(trace), options, targets, notes, true);
      answer.notes.push_back(fmt::format(
          "This is the report after {} steady steps. The program runs on, untraced.", *options.steps));
      report(std::move(answer));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  RecordedRun run = record_program({options.command, options.delay.value_or(Seconds(0)), options.duration,
                                    !options.no_counters, options.steps, on_steps, options.on_wait});
  if (failure) std::rethrow_exception(failure);
  if (!run.trace) return run.exit_status;
  if (options.steps)
    notes.push_back(fmt::format(
        "The program ended before {} steady steps were seen, so this covers all of it.", *options.steps));
  report(judge_run(std::move(*run.trace), options, targets, notes, false));
  return run.exit_status;
}

}  // namespace headroom

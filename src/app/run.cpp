#include "app/run.hpp"

#include "analysis/explain/predictions.hpp"
#include "analysis/explain/trace_ceilings.hpp"
#include "analysis/model/text.hpp"
#include "app/explain.hpp"
#include "headroom/error.hpp"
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
  if (!options.trace_file.empty()) require_writable(options.trace_file);
}

}  // namespace

Answer run_program(const RunOptions& options) {
  check_options(options);
  std::vector<std::string> notes;
  const std::vector<Target> targets =
      options.predict.empty() ? std::vector<Target>()
                              : find_targets(options.predict, {}, {this_machine(options.measuring)}, notes);
  Timeline trace = record_program(
      {options.command, options.delay.value_or(Seconds(0)), options.duration, options.on_wait});
  add_stated_bytes(trace, options.judging);
  const std::atomic<bool> ended_early(!trace.facts.ending.empty());
  if (!ended_early) count_opencl_kernels(trace);
  if (options.counters && ended_early)
    trace.facts.notes.emplace_back("No hardware counters were read, since the program ended early.");
  if (options.counters && !ended_early && !trace.work.empty()) {
    if (options.on_step) options.on_step("Running the program again to read hardware counters.");
    count_kernel_traffic(trace);
  }

  // Whoever stopped the program is not kept waiting for benchmarks: saved results and estimates serve.
  MeasureOptions how = options.measuring;
  if (ended_early) how.stop = &ended_early;
  std::vector<DeviceProfile> ceilings;
  if (!options.judging.devices.empty()) {
    ceilings = ceilings_among(options.judging.devices, trace, notes);
  } else if (!trace.work.empty()) {
    ceilings = ceilings_here(trace, describe_devices().devices, this_machine(how), notes);
  }
  Answer answer = explain_timeline(trace, ceilings, notes);
  add_predictions(trace, ceilings, targets, answer);
  try {
    if (!options.trace_file.empty()) save_trace(options.trace_file, trace, answer.devices);
  } catch (const InputError& error) {
    // The run cannot be had again, so its report must still come out.
    answer.notes.push_back(fmt::format("The trace was not saved: {}.", error.what()));
  }
  return answer;
}

}  // namespace headroom

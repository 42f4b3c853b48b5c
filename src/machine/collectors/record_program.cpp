#include "machine/collectors/record_program.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "analysis/ingest/link_timeline.hpp"
#include "analysis/judge/program/steps.hpp"
#include "analysis/judge/thresholds.hpp"
#include "analysis/model/text.hpp"
#include "machine/collectors/collector_setup.hpp"
#include "machine/collectors/complete_trace.hpp"
#include "machine/system/process.hpp"

namespace headroom {
namespace {

// How long processes that were left running may go without GPU work. A server or a monitor never ends, so
// the wait is as short as what is known of them allows.
constexpr Seconds patience_with_a_gpu_user(30);
constexpr Seconds patience_before_any_work(10);
constexpr Seconds patience_otherwise(2);

/// Decides how long to wait for what the program left running.
class BackgroundWait {
 public:
  BackgroundWait(SpoolFolder& folder, const RecordingOptions& options, Nanos from, std::optional<Nanos> until)
      : folder_(folder), options_(options), from_(from), until_(until) {}

  bool goes_on(const std::vector<std::string>& names) {
    const Nanos now = spool::now();
    const SpoolProgress progress = progress_of(folder_.spools());
    if (!started_ || progress.records != records_) quiet_since_ = std::max(now, from_);
    records_ = progress.records;
    if (!started_) started_ = now;
    if (!told_ && options_.on_wait && to_seconds(now - *started_) > Seconds(1)) {
      options_.on_wait(join(names, ", "));
      told_ = true;
    }
    const Seconds patience = progress.writer_is_running ? patience_with_a_gpu_user
                             : records_ == 0            ? patience_before_any_work
                                                        : patience_otherwise;
    // CUDA's collector writes what it holds ten times a second.
    window_is_over_ = until_ && to_seconds(now - *until_) > milliseconds(300);
    return !window_is_over_ && to_seconds(now - quiet_since_) < patience;
  }

  bool saw_the_window_end() const { return window_is_over_; }

 private:
  SpoolFolder& folder_;
  const RecordingOptions& options_;
  Nanos from_;
  std::optional<Nanos> until_;
  std::optional<Nanos> started_;
  Nanos quiet_since_ = 0;
  std::uint64_t records_ = 0;
  bool told_ = false;
  bool window_is_over_ = false;
};

template <class Timed>
Seconds latest_end(const std::vector<Timed>& list) {
  Nanos latest = 0;
  for (const Timed& one : list) latest = std::max(latest, one.end);
  return to_seconds(latest + 1);
}

/// Ends the recording while the program runs: after the steps that were asked for, or when it grows too long.
class EarlyEnd {
 public:
  EarlyEnd(SpoolFolder& folder, const RecordingOptions& options, Nanos origin)
      : folder_(folder), options_(options), origin_(origin) {}

  void check() {
    const std::vector<std::string> spools = folder_.spools();
    const std::uint64_t records = progress_of(spools).records;
    if (!time_ && records > most_records) time_ = to_seconds(spool::now() - origin_);
    if (time_ || options_.steps) tell_collectors(spools, time_ ? spool::Wish::enough : spool::Wish::hurry);
    // Each look reads all that there is, so they grow rarer.
    if (time_ || !options_.steps || records <= looked_at_ + looked_at_ / 4) return;
    looked_at_ = records;
    time_ = end_of_steps(spools);
    if (time_) report(spools);
  }

  std::optional<Seconds> time() const { return time_; }
  bool has_reported() const { return reported_; }

 private:
  /// About twenty million operations, which take 1.5 GB to analyse.
  static constexpr std::uint64_t most_records = 40'000'000;

  Spooled read_until(const std::vector<std::string>& spools, Seconds end) const {
    Spooled spooled = read_spools(spools, origin_);
    TraceFacts& facts = spooled.trace.facts;
    facts.command = options_.command;
    facts.window_start = std::min(options_.delay, end);
    facts.wall = facts.window_end = end;
    facts.cut_short = false;
    return spooled;
  }

  std::optional<Seconds> end_of_steps(const std::vector<std::string>& spools) const {
    Timeline trace = read_until(spools, to_seconds(spool::now() - origin_)).trace;
    link_timeline(trace);
    const std::vector<program::TracedStep> steps = program::find_loop(trace, false).all;
    // The first step warms up, and Python's next few may still be being learned.
    std::size_t first = trace.facts.framework == Framework::native ? 1 : 4;
    for (std::size_t index = first; index < steps.size(); ++index) {
      if (steps[index].disturbed) first = index + 1;
    }
    // A loop is known only by several repeats, and the last step may be unfinished.
    const std::size_t end = std::max(first + *options_.steps, fewest_repeats + 1);
    return end < steps.size() ? std::optional(to_seconds(trace.work[steps[end - 1].last_work].end))
                              : std::nullopt;
  }

  void report(const std::vector<std::string>& spools) {
    tell_collectors(spools, spool::Wish::enough);
    for (int tenths = 0; tenths < 30 && progress_of(spools).holds_records; ++tenths)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    reported_ = true;
    options_.on_steps(complete_trace(read_until(spools, *time_)));
  }

  SpoolFolder& folder_;
  const RecordingOptions& options_;
  Nanos origin_;
  std::uint64_t looked_at_ = 0;
  std::optional<Seconds> time_;
  bool reported_ = false;
};

/// Where recording ended before the program did, the window ends there too.
void close_window(Spooled& spooled, std::optional<Seconds> too_long) {
  TraceFacts& facts = spooled.trace.facts;
  if (too_long) {
    facts.window_end = std::clamp(*too_long, facts.window_start, facts.window_end);
    facts.notes.emplace_back(
        "Recording ended at its limit of about twenty million operations; --delay starts it later.");
  }
  if (!spooled.gave_way) return;
  facts.window_end = std::clamp(to_seconds(*spooled.gave_way), facts.window_start, facts.window_end);
  facts.problems.push_back(
      fmt::format("the program started a profiler of its own after {}, and CUDA allows only one, so Headroom "
                  "gave way to it; "
                  "`headroom explain` judges the traces of PyTorch's",
                  to_text(to_seconds(*spooled.gave_way))));
}

}  // namespace

RecordedRun record_program(const RecordingOptions& options) {
  SpoolFolder folder;
  const Nanos origin = spool::now();
  const Nanos from = origin + to_nanos(options.delay);
  const std::optional<Nanos> until =
      options.duration ? std::optional(from + to_nanos(*options.duration)) : std::nullopt;
  const CollectorSetup setup = set_up_collectors(own_executable(), folder, from, until, options.counters);
  EarlyEnd early(folder, options, origin);
  BackgroundWait wait(folder, options, from, until);
  std::optional<Seconds> own_end;
  const ChildResult result =
      run_in_foreground({options.command, setup.environment}, [&](const auto& left_running) {
        early.check();
        if (left_running.empty()) return true;
        if (early.has_reported()) return false;
        if (!own_end) own_end = to_seconds(spool::now() - origin);
        return wait.goes_on(left_running);
      });
  const Seconds end = to_seconds(spool::now() - origin);
  if (early.has_reported()) return {result.exit_status};

  const std::vector<std::string> spools = folder.spools();
  Spooled spooled = read_spools(spools, origin);
  Timeline& trace = spooled.trace;
  TraceFacts& facts = trace.facts;
  facts.command = options.command;
  facts.exit_status = result.exit_status;
  if (result.stopped) facts.ending = "was interrupted";
  if (result.signal != 0) facts.ending = ending_text(result);
  // Waiting for a process that never came to the GPU is no part of the run.
  facts.wall =
      std::min(end, std::max({own_end.value_or(end), latest_end(trace.work), latest_end(trace.calls)}));
  if (wait.saw_the_window_end() || (own_end && facts.wall < options.delay)) facts.wall = end;
  facts.cpu = result.cpu;
  facts.window_start = std::min(options.delay, facts.wall);
  facts.window_end = std::min(options.delay + options.duration.value_or(facts.wall), facts.wall);
  if (!result.left_running.empty() && !wait.saw_the_window_end()) {
    facts.problems.push_back(fmt::format(
        "sight was lost of {}, which the program left running in the background; a script can `wait` for it",
        join(result.left_running, ", ")));
  }
  std::error_code unreadable;
  if (spools.empty() && !std::filesystem::exists(folder.records(), unreadable)) {
    facts.problems.emplace_back(
        "sight was lost of any GPU work, since the program deleted Headroom's folder in TMPDIR; give the "
        "program a TMPDIR of its own, as in `headroom run -- env TMPDIR=DIR PROGRAM`");
  } else if (spools.empty()) {
    // An API that cannot be traced matters when it may be why no collector was reached.
    facts.problems.insert(facts.problems.end(), setup.obstacles.begin(), setup.obstacles.end());
  }
  close_window(spooled, early.time());
  return {result.exit_status, complete_trace(std::move(spooled))};
}

}  // namespace headroom

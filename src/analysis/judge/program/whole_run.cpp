#include "analysis/judge/program/whole_run.hpp"

namespace headroom::program {

Steps loop_of_whole_run(const Program& program) {
  constexpr std::size_t most_work = 2'000'000;
  const Timeline& trace = program.trace;
  return trace.is_own() && trace.work.size() <= most_work ? find_loop(trace, false) : Steps();
}

StepTimes mean_step(const Program& program, const Steps& loop, std::vector<Edit> edits) {
  const std::vector<ReplayedWork> times = replayed_work(program, std::move(edits));
  Nanos start = 0;
  Nanos reach = 0;
  Nanos busy = 0;
  for (std::uint32_t index = 0; index <= loop.all.back().last_work; ++index) {
    busy += std::max<Nanos>(0, times[index].end - std::max(times[index].start, reach));
    reach = std::max(reach, times[index].end);
    if (index == loop.all.front().last_work) std::tie(start, busy) = std::pair(reach, 0);
  }
  const auto count = static_cast<Nanos>(loop.all.size() - 1);
  return {std::max<Nanos>(1, (reach - start) / count), busy / count};
}

std::optional<std::uint32_t> call_that_gains_most(const Program& program, const Edit& edit) {
  const Timeline& trace = program.trace;
  std::vector<std::pair<Nanos, std::uint32_t>> by_source(trace.sources.size());
  const auto add = [&](std::uint32_t call, Nanos gain) {
    if (gain <= 0 || trace.source_of_call(call) == nullptr) return;
    auto& entry = by_source[trace.calls[call].source];
    entry = {entry.first + gain, call};
  };
  for (std::uint32_t index = 0; edit.call && index < trace.calls.size(); ++index) {
    const Nanos gap = program.gap_before(index);
    const Nanos own = trace.calls[index].duration();
    CallChange change{gap};
    edit.call(index, change);
    add(index, gap - change.gap + own - (change.waits ? std::min(own - change.cut, change.most_own) : 0));
  }
  for (std::uint32_t index = 0; edit.work && index < trace.work.size(); ++index) {
    WorkChange change{trace.work[index].duration()};
    edit.work(index, change);
    add(trace.work[index].call, trace.work[index].duration() - change.duration);
  }
  const auto most = std::max_element(by_source.begin(), by_source.end());
  return most != by_source.end() && most->first > 0 ? std::optional(most->second) : std::nullopt;
}

}  // namespace headroom::program

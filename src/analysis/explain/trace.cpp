#include "analysis/explain/trace.hpp"

#include "analysis/explain/device_choice.hpp"
#include "analysis/explain/trace_ceilings.hpp"
#include "analysis/ingest/link_timeline.hpp"
#include "analysis/ingest/typed_numbers.hpp"
#include "analysis/model/gathering.hpp"
#include "analysis/model/quantity.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/words.hpp"
#include "headroom/error.hpp"

namespace headroom {

KernelTraffic parse_stated_bytes(const std::string& typed) {
  const std::size_t equals = typed.rfind('=');
  KernelTraffic traffic{std::string(trim(std::string_view(typed).substr(0, equals)))};
  if (equals == std::string::npos || traffic.name.empty()) {
    throw InputError(fmt::format("--kernel-bytes takes NAME=SIZE, such as saxpy=3*64MiB, not '{}'", typed));
  }
  std::string size = typed.substr(equals + 1);
  if (const std::size_t colon = size.find(':'); colon != std::string::npos) {
    const std::optional<Op> op = from_name<Op>(lower(trim(size.substr(0, colon))));
    if (!op || (*op > Op::dot && *op != Op::kernel)) {
      throw InputError(fmt::format(
          "--kernel-bytes '{}': the operation before the colon must be read, fill, copy, scale, add, "
          "triad or dot",
          typed));
    }
    traffic.op = *op;
    size.erase(0, colon + 1);
  }
  traffic.bytes = parse_size(size);
  return traffic;
}

void add_stated_bytes(Timeline& trace, const TraceJudging& judging) {
  trace.facts.traffic.insert(trace.facts.traffic.end(), judging.kernel_bytes.begin(),
                             judging.kernel_bytes.end());
}

Answer explain_judged(const ProgramJudgement& judged, const std::vector<std::string>& notes) {
  Answer answer = worded(judged);
  answer.notes.insert(answer.notes.end(), notes.begin(), notes.end());
  return answer;
}

Answer explain_timeline(const Timeline& trace, const std::vector<DeviceProfile>& ceilings,
                        const std::vector<std::string>& notes, const program::Job* job) {
  const Machine machine(ceilings);
  return explain_judged(judge_program(trace, machine, job), notes);
}

Answer explain_trace(SavedTrace saved, const TraceJudging& judging) {
  if (!saved.linked) link_timeline(saved.trace);
  add_stated_bytes(saved.trace, judging);
  std::vector<std::string> notes;
  const std::vector<DeviceProfile> ceilings =
      ceilings_among(judging.devices, saved.trace, notes, saved.ceilings);
  return explain_timeline(saved.trace, ceilings, notes, judging.job);
}

Answer explain_trace(SavedTrace saved, const ExplainRequest& request, const CeilingSource& source,
                     const program::Job* job) {
  Answer chosen;
  if (!typed_observations(request, chosen.notes).empty()) {
    throw InputError(
        "this is a trace, which holds its own numbers; --kernel-bytes NAME=SIZE gives a kernel's bytes");
  }
  TraceJudging judging;
  judging.job = job;
  for (const std::string& typed : request.kernel_bytes)
    judging.kernel_bytes.push_back(parse_stated_bytes(typed));
  if (!request.profile.empty() && request.device.empty()) {
    judging.devices = source.saved(request.profile).devices;
  } else if (request.device.empty() && !(request.peak + request.memory).empty() && !saved.ceilings.empty()) {
    judging.devices = saved.ceilings;
  } else if (request.device.empty() && saved.trace.facts.recording.profiler != Profiler::none &&
             !(request.peak + request.memory + request.link + request.clocks + request.power_mode).empty()) {
    judging.devices = ceilings_among({}, saved.trace, chosen.notes);
  } else if (!(request.device + request.peak + request.memory).empty()) {
    judging.devices = {device_to_judge(request, {}, source, chosen)};
  } else if (!(request.link + request.sockets + request.clocks + request.power_mode).empty()) {
    throw InputError("a trace carries its own device; to describe another, name it with --device too");
  }
  for (DeviceProfile& device : judging.devices) describe_further(device, request, {}, chosen);
  Answer answer = explain_trace(std::move(saved), judging);
  for (const std::string& note : chosen.notes) add_once(answer.notes, note);
  answer.findings.insert(answer.findings.end(), chosen.findings.begin(), chosen.findings.end());
  return answer;
}

}  // namespace headroom

#include "analysis/explain/explain.hpp"

#include <algorithm>

#include "analysis/documents/documents.hpp"
#include "analysis/explain/device_choice.hpp"
#include "analysis/explain/saved_kernel.hpp"
#include "analysis/explain/unused_options.hpp"
#include "analysis/ingest/pasted.hpp"
#include "analysis/ingest/typed_model.hpp"
#include "analysis/ingest/typed_numbers.hpp"
#include "analysis/model/device_id.hpp"
#include "analysis/model/gathering.hpp"
#include "analysis/model/quantity.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/words/words.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

bool lacks_gpus(const Observation& seen) {
  return is_collective(seen.op) && seen.op != Op::p2p && seen.gpus.value_or(0) < 2;
}

void drop_uncounted(std::vector<Observation>& observations, Answer& answer) {
  if (std::all_of(observations.begin(), observations.end(), lacks_gpus)) return;
  const auto rest = std::remove_if(observations.begin(), observations.end(), lacks_gpus);
  if (rest != observations.end())
    add_once(answer.notes, "Left out a run that does not say how many GPUs took part; --gpus does.");
  observations.erase(rest, observations.end());
}

void check_collectives(const std::vector<Observation>& observations, const DeviceProfile& device) {
  for (const Observation& seen : observations) {
    if (lacks_gpus(seen))
      throw InputError("the output does not say how many GPUs took part; give --gpus, 2 or more");
    if (is_collective(seen.op) && device.spec.kind == DeviceKind::cpu)
      throw InputError(
          fmt::format("{} moves data between GPUs, and {} is a CPU", name_of(seen.op), device.spec.name));
  }
}

void check_fits(const std::vector<Observation>& observations, const DeviceProfile& device) {
  check_collectives(observations, device);
  for (const Observation& seen : observations) {
    if (crosses_host_link(seen.op) && device.spec.kind == DeviceKind::cpu &&
        (device.id.empty() || device.id == "cpu") && !device.spec.link) {
      throw InputError(
          fmt::format("{} is a copy between a host and a GPU, and {} is a CPU; name the GPU, or give --link",
                      name_of(seen.op), device.spec.name));
    }
  }
}

void add_notes(const std::vector<std::string>& notes, Answer& answer) {
  for (const std::string& note : notes) add_once(answer.notes, note);
}

/// A ceiling that was measured beside other work makes any number look better than it is.
bool lowers_ceiling(const Finding& finding, const DeviceProfile& device) {
  return std::any_of(device.results.begin(), device.results.end(),
                     [&](const Result& result) { return has_label(result, finding.id); });
}

/// A healthy number needs no list of what might have held the machine back.
void judge_with_audit(const Situation& given, const ExplainRequest& request, Answer& answer) {
  const Situation situation = best_reading(given, !request.link.empty());
  const std::vector<Observation>& observations = situation.observations;
  const DeviceProfile& device = situation.device;
  add_once(answer.notes, assumption_note(situation, given.device.spec));
  const auto before = static_cast<std::ptrdiff_t>(answer.verdicts.size());
  add_worded(judge_series(observations, device), device, answer);
  const bool healthy =
      !observations.empty() &&
      std::all_of(answer.verdicts.begin() + before, answer.verdicts.end(), [](const Verdict& verdict) {
        return verdict.outcome == Outcome::at_limit || verdict.outcome == Outcome::latency_bound;
      });
  for (const Finding& finding : worded(audit(device), device)) {
    const bool misleads_reader = is(finding, Cause::driver_peak_wrong) && device.id.empty();
    const bool known = std::any_of(answer.findings.begin(), answer.findings.end(), [&](const Finding& other) {
      return other.id == finding.id && (other.message == finding.message || misleads_reader);
    });
    const bool told =
        std::any_of(answer.verdicts.begin() + before, answer.verdicts.end(), [&](const Verdict& verdict) {
          return !verdict.findings.empty() && verdict.findings.front().message == finding.message;
        });
    const bool ruled_out =
        is(finding, Cause::low_clocks) && !observations.empty() && device.state.clocks_at_max.value_or(false);
    if (!known && !(told && runs_model(observations)) && !ruled_out &&
        (!healthy || misleads_reader || lowers_ceiling(finding, device)))
      answer.findings.push_back(finding);
  }
}

/// Typed numbers belong to the first device of their kind.
const PastedDevice& device_meant(const Pasted& pasted, const std::vector<Observation>& typed) {
  const DeviceKind kind = needs_cpu(typed) ? DeviceKind::cpu : DeviceKind::gpu;
  const auto found = std::find_if(pasted.devices.begin(), pasted.devices.end(),
                                  [&](const PastedDevice& one) { return one.profile.spec.kind == kind; });
  return found == pasted.devices.end() ? pasted.devices.front() : *found;
}

/// STREAM names no CPU. Where this machine's has been measured, it is the likeliest to be meant.
/// llama-bench's table names none either, and is mostly piped in where it ran, so for that it is measured.
bool assume_this_machine(DeviceProfile& device, std::vector<Observation>& observations,
                         const CeilingSource& source) {
  const bool models = runs_model(observations);
  if (device.spec.kind != DeviceKind::cpu || (!device.spec.name.empty() && !models) || device.spec.peak ||
      observations.empty())
    return false;
  DeviceProfile local = source.local("cpu", {});
  const auto fits = [&](const Observation& seen) {
    if (seen.step)
      return !(seen.threads > local.state.present_cpus) &&
             contains(device.spec.name, device.spec.name.empty() ? "" : local.spec.name);
    const auto metric = bandwidth_metric(seen.op);
    return metric && find_result(local, *metric) != nullptr &&
           !(seen.threads > local.state.present_cpus && local.state.present_cpus) &&
           !judge(seen, local).is(Outcome::above_peak);
  };
  if (!std::all_of(observations.begin(), observations.end(), fits)) return false;
  device = models ? source.local("cpu", results_needed(observations)) : std::move(local);
  for (Observation& seen : observations) seen.assumed = Assumption::this_machine;
  return true;
}

Answer answer_typed(const ExplainRequest& request, const CeilingSource& source) {
  Answer answer;
  std::vector<Observation> observations = typed_observations(request, answer.notes);
  if (observations.empty() && request.device.empty() && request.memory.empty() && request.profile.empty()) {
    throw InputError(
        "nothing to explain: give --op with --size and --time, or with --rate; or a file of another tool's "
        "output (see `headroom explain --help`)");
  }
  DeviceProfile device = device_to_judge(request, observations, source, answer);
  describe_further(device, request, observations, answer);
  settle_threads(device, observations, answer);
  check_fits(observations, device);
  judge_with_audit({observations, device}, request, answer);
  answer.summary = summarise(answer);
  return answer;
}

Answer answer_pasted(std::string_view content, const ExplainRequest& request, const CeilingSource& source) {
  const bool own_ceilings = !request.profile.empty() || is_local_id(request.device);
  if (starts_with(trim(content), "{") && contains(content.substr(0, 200), "\"headroom-")) {
    if (contains(content.substr(0, 200), "\"headroom-verdicts\"") && contains(content, "\"counts\"")) {
      Document saved = parse_document(content, "the saved answer");
      auto* answer = std::get_if<Answer>(&saved);
      if (auto again = answer != nullptr ? judged_again(std::move(*answer)) : std::nullopt) return *again;
    }
    throw InputError(
        "this is one of Headroom's own documents: `headroom report` shows it, and --profile judges a "
        "number against a profile");
  }
  Pasted pasted = read_pasted(content, own_ceilings ? "" : request.device);
  Answer answer;
  answer.notes = pasted.notes;
  const bool has_numbers = !request.time.empty() || !request.rate.empty();
  const std::vector<Observation> typed =
      has_numbers ? typed_observations(request, answer.notes) : std::vector<Observation>();
  const PastedDevice& subject = device_meant(pasted, typed);
  if (has_numbers && pasted.devices.size() > 1)
    answer.notes.push_back(
        fmt::format("The typed numbers are judged against {}.",
                    subject.profile.spec.name.empty() ? "the first device" : subject.profile.spec.name));
  for (PastedDevice& found : pasted.devices) {
    std::vector<Observation>& observations = found.observations;
    if (!has_numbers) {
      qualify(observations, request, answer.notes);
      drop_uncounted(observations, answer);
    } else if (&found == &subject) {
      observations.insert(observations.end(), typed.begin(), typed.end());
    }
    std::for_each(observations.begin(), observations.end(), require_model);
    DeviceProfile device =
        own_ceilings ? device_to_judge(request, observations, source, answer) : found.profile;
    describe_further(device, request, observations, answer);
    if (!own_ceilings && !assume_this_machine(device, observations, source)) {
      add_notes(device.notes, answer);
      const bool of_links = only_collectives(observations) || !device.state.connections.empty();
      if (!device.spec.peak && !(of_links && device.spec.name.empty()))
        add_once(answer.notes, found.unsettled);
    }
    check_collectives(observations, device);
    for (const Observation& seen : observations) add_notes(seen.notes, answer);
    judge_with_audit({observations, device}, request, answer);
  }
  if (answer.verdicts.empty() && !request.op.empty()) {
    throw InputError(
        fmt::format("the output holds no figure for --op {}; to judge one of your own, add --time or --rate",
                    join(request.op, ", ")));
  }
  answer.summary = summarise(answer);
  return answer;
}

}  // namespace

void check_request(const ExplainRequest& request) {
  if (!request.file.empty() && !request.pasted.empty())
    throw InputError("give a file or pasted text, not both");
  if (!request.peak.empty() && !names_flop_rate(request.peak) && !request.memory.empty())
    throw InputError("give --peak or --memory, not both");
  if (!request.clocks.empty() && lower(trim(request.clocks)) != "max") {
    throw InputError(fmt::format("--clocks takes only 'max', not '{}'", request.clocks));
  }
}

Answer explain_typed(const ExplainRequest& request, const CeilingSource& source) {
  return with_unused_options_noted(answer_typed, request, source);
}

Answer explain_pasted(std::string_view content, const ExplainRequest& request, const CeilingSource& source) {
  const auto explain = [&](const ExplainRequest& asked, const CeilingSource& ceilings) {
    return answer_pasted(content, asked, ceilings);
  };
  return with_unused_options_noted(explain, request, source);
}

}  // namespace headroom

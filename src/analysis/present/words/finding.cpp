// A typed finding as the sentences that users read.

#include <algorithm>

#include <fmt/core.h>

#include "analysis/model/text.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

struct EvidenceWords {
  const model::Finding& finding;
  const Reader& reader;

  Words operator()(const evidence::OfState& seen) const { return words_for(seen, reader, finding.shown()); }
  Words operator()(const evidence::OfKernel& seen) const { return words_for(seen, reader, finding.shown()); }
  Words operator()(const evidence::OfTimeline& seen) const { return words_for(seen, reader, finding.place); }
  template <class Seen>
  Words operator()(const Seen& seen) const {
    return words_for(seen, reader);
  }
};

/// Where the fix alone does not give the saving that it is credited with, or that its kernels suggest.
std::string gain_in_step(const model::Finding& finding) {
  const StepGain& gain = *finding.step;
  const Seconds alone = finding.saving_alone.value_or(gain.saving);
  std::string text;
  if (gain.held_by == Holder::host && gain.lighter > alone * 1.5)
    text = fmt::format(" That is {} less for the device, but the host then holds the step at {}.",
                       to_text(gain.lighter), to_text(gain.after));
  if (gain.added > gain.saving * 1.25)
    return text + fmt::format(" Once the other fixes are made, it saves {} a step.", to_text(gain.added));
  if (alone > gain.saving * 1.25 && gain.added > Seconds(0))
    return text +
           fmt::format(
               " By itself it would save {} a step; the figure given is what it adds to the other fixes.",
               to_text(alone));
  return text;
}

}  // namespace

Finding worded(const model::Finding& finding, const Reader& reader) {
  Words words = std::visit(EvidenceWords{finding, reader}, finding.evidence);
  const bool traced = std::holds_alternative<evidence::OfTimeline>(finding.evidence);
  const Advice advice =
      words.fix.empty() ? advice_for(finding.fix, reader, traced) : Advice{words.fix, words.code};
  if (finding.timed) words.message += " The replacements were timed on this GPU.";
  if (finding.step) {
    words.message += gain_in_step(finding);
  } else if (!finding.pays_alone) {
    words.message += " This pays only once the other faults are fixed.";
  } else if (finding.saving_alone) {
    words.message +=
        fmt::format(" By itself this would save {}; the figure given is what it adds to the other fixes.",
                    to_text(*finding.saving_alone));
  }
  return {id_of(finding.cause),
          finding.shown() ? Certainty::shown : Certainty::possible,
          words.message,
          advice.fix,
          finding.shown() ? "" : words.confirm,
          finding.saving,
          advice.code,
          finding.place.source};
}

Finding worded(const model::Finding& finding, const DeviceProfile& device) {
  return worded(finding, Reader(device));
}

std::vector<Finding> worded(const std::vector<model::Finding>& findings, const DeviceProfile& device) {
  std::vector<Finding> all;
  all.reserve(findings.size());
  for (const model::Finding& finding : findings) all.push_back(worded(finding, device));
  return all;
}

void add_busy_warning(const DeviceProfile& device, std::vector<Finding>& findings) {
  const auto is_busy = [](const Finding& finding) { return is(finding, Cause::busy_device); };
  const auto busy = std::find_if(device.findings.begin(), device.findings.end(), is_busy);
  if (busy != device.findings.end() && std::none_of(findings.begin(), findings.end(), is_busy))
    findings.push_back(*busy);
}

}  // namespace headroom

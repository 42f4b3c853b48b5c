#pragma once

// The judge's typed results in sentences: the form that the library returns and that documents keep.

#include <string>
#include <vector>

#include "analysis/judge/judge.hpp"
#include "analysis/judge/program/judge_program.hpp"
#include "analysis/judge/readings.hpp"
#include "analysis/model/answer.hpp"

namespace headroom {

Verdict worded(const Judgement& c);
Answer worded(const ProgramJudgement& judged);

/// "aten::mm [8944 x 1024] x [1024 x 2816], bf16".
std::string operator_label(const Timeline& trace, const program::OperatorKind& kind);

/// Findings on a device or on a series, rather than on one operation.
Finding worded(const model::Finding& finding, const DeviceProfile& device);
std::vector<Finding> worded(const std::vector<model::Finding>& findings, const DeviceProfile& device);

/// Adds to `answer` the device, a verdict for each member, and the findings on the series as a whole.
void add_worded(const SeriesJudgement& series, const DeviceProfile& device, Answer& answer);

/// What was assumed to make the numbers fit, or could be, and how to settle it; empty if nothing was.
std::string assumption_note(const Situation& situation, const DeviceSpec& as_given);

/// The answers on several kernels of one file, as one. Each has `kernel` and one verdict.
Answer side_by_side(std::vector<Answer> answers);

/// All of an answer's verdicts in a sentence.
std::string summarise(const Answer& answer);

/// Repeats a device's own finding that other work runs on it, unless `findings` says so already.
void add_busy_warning(const DeviceProfile& device, std::vector<Finding>& findings);

/// Labels the results that were throttled or passed their peak, and adds what they show together.
void review_results(DeviceProfile& device);

/// A sentence on an idle link that has fewer lanes than it should work with; empty if there is none to say.
/// Only load can tell a saving from a fault, so this is no finding.
std::string idle_link_note(const DeviceState& state);

/// Why none of the forms that a name fits can have this peak; empty if one can.
std::string why_no_form_has(ByteRate believed, const std::vector<DeviceSpec>& forms);

}  // namespace headroom

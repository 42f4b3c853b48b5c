#pragma once

// Each document as a page. Its summary is all that a terminal shows; a page adds plots and full tables.

#include "analysis/present/exports.hpp"
#include "analysis/present/page/model.hpp"
#include "analysis/present/text.hpp"

namespace headroom::page {

Sections summary_of(const Verdict& verdict);
Sections summary_of(const Answer& answer);
Sections summary_of(const Profile& profile, Detail detail);
Sections summary_of(const ComparisonReport& report, bool every_figure);
Sections summary_of(const PredictionReport& report);
/// A profile's devices as `devices` lists them: what they are and what holds them back, without results.
Sections inventory_of(const Profile& profile);

Page page_of(const Profile& profile);
Page page_of(const Answer& answer);
Page page_of(const ComparisonReport& report);
Page page_of(const PredictionReport& report);

/// Every document's summary, then every document's details. No section is empty but a major one.
Page page_of(const std::vector<Exported>& documents);

// The parts that more than one file uses.

/// All that is known of a device: what it is, its ceilings and its curves.
Sections device_details(const DeviceProfile& device);
/// Every result outside the memory group: a table for each name, with its sweep down the side.
void add_curve_tables(const DeviceProfile& device, Section& section);

/// Empty unless the run was predicted for other devices.
Section predictions_section(const Answer& answer);
Section prediction_pictures(const std::vector<Prediction>& predictions, std::optional<Seconds> traced);
/// Empty unless several ranks were read.
Section ranks_section(const RunSummary& run);
/// These three are for an answer whose run has a step. Its page has pictures in place of the summary's
/// tables.
Sections step_conclusions(const Answer& answer);
Section step_pictures(const Answer& answer);
Section operator_list(const Answer& answer);
/// What the user calls an operation, or else what it is.
std::string verdict_name(const Verdict& verdict);
/// Each verdict's device; empty where there is only one, or the labels say which.
std::vector<std::string> whose_verdicts(const Answer& answer);
Cell outcome_cell(Outcome outcome, bool borderline = false);
/// Several kernels side by side.
Table kernels_table(const Answer& answer);
/// What follows the verdicts of `headroom kernel`; nothing for any other answer.
Sections kernel_sections(const Answer& answer);
Table steps_table(const Verdict& verdict);
constexpr std::size_t findings_in_summary = 3;

}  // namespace headroom::page

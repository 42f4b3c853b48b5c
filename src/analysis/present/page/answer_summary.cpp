// The summary of an answer, whether on typed numbers, a paste, a traced run or a user's kernel.

#include <algorithm>
#include <set>

#include "analysis/model/gathering.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/page/pages.hpp"

namespace headroom::page {
namespace {

constexpr std::size_t longest_label = 48;

/// Its name, after its place among its namesakes if it has any: "2nd NVIDIA L4".
std::string device_name(const Answer& answer, std::size_t index) {
  const DeviceSpec& spec = answer.devices[index].spec;
  const std::string name = !spec.name.empty()             ? spec.name
                           : spec.kind == DeviceKind::cpu ? "CPU"
                                                          : "unnamed device";
  const auto alike = [&](const DeviceProfile& other) {
    return other.spec.name == spec.name && other.spec.kind == spec.kind;
  };
  const auto first = answer.devices.begin();
  if (std::count_if(first, answer.devices.end(), alike) == 1) return name;
  return ordinal(std::count_if(first, first + static_cast<std::ptrdiff_t>(index) + 1, alike)) + " " + name;
}

/// A paste's labels start with the device's own name or number, where it gave one.
bool labels_tell_devices_apart(const std::vector<Verdict>& verdicts) {
  std::map<std::string, int> owners;
  return std::all_of(verdicts.begin(), verdicts.end(), [&](const Verdict& verdict) {
    return verdict.device_index && !verdict.label.empty() &&
           owners.try_emplace(verdict.label, *verdict.device_index).first->second == *verdict.device_index;
  });
}

Paragraph titled(const Verdict& verdict, const std::string& device = "") {
  const std::string which = known_parts({verdict.label, device}, " on ");
  return {which.empty() ? verdict.summary : fmt::format("[{}] {}", which, verdict.summary), Tone::strong};
}

/// Adds findings and advice to sections, and spells out nothing twice.
class Telling {
 public:
  /// What holds for the whole answer is not said again for a verdict.
  void add_shared(const std::vector<Finding>& findings, Section& section) {
    add(findings, findings.size(), section);
    for (const Finding& finding : findings) told_.insert(finding.id);
  }

  void add_causes(const Verdict& verdict, Section& section) {
    add(verdict.findings, findings_in_summary, section);
    if (told_.insert(verdict.advice).second) section.add(Paragraph{verdict.advice, Tone::plain, true});
  }

  void add_whole(const Verdict& verdict, Section& section, const std::string& device = "") {
    section.add(titled(verdict, device));
    section.add(steps_table(verdict));
    add_causes(verdict, section);
  }

  /// For a verdict whose row holds all else that is known.
  void add_first_if_new(const Verdict& verdict, Section& section) {
    if (!verdict.findings.empty() && told_.count(verdict.findings[0].message) == 0)
      add(verdict.findings, 1, section);
  }

 private:
  void add(const std::vector<Finding>& findings, std::size_t limit, Section& section) {
    std::vector<std::string> repeated;
    for (std::size_t index = 0; index < std::min(limit, findings.size()); ++index) {
      const Finding& finding = findings[index];
      if (told_.count(finding.id) != 0 || !told_.insert(finding.message).second) {
        repeated.push_back(finding.id);
      } else {
        section.add(finding);
      }
    }
    if (!repeated.empty())
      section.add(Paragraph{"As above: " + join(repeated, ", ") + ".", Tone::plain, true});
  }

  std::set<std::string> told_;
};

/// The nearer limit is the one that the verdict is about. With the rate comes its share of that peak.
std::pair<std::string, std::optional<double>> nearer_rate(const Verdict& verdict) {
  std::optional<double> share;
  if (verdict.rate && verdict.peak) share = *verdict.rate / *verdict.peak;
  if (verdict.flop_rate && verdict.peak_flops && *verdict.flop_rate / *verdict.peak_flops > share.value_or(0))
    return {known(verdict.flop_rate), *verdict.flop_rate / *verdict.peak_flops};
  return {known(verdict.rate), share};
}

Table overview(const Answer& answer, const std::vector<std::string>& whose) {
  Table table{{"device", "", "", "time", "rate", "of peak", "verdict"}, "lllrrr"};
  table.longest_cell = longest_label;
  for (const Verdict& verdict : answer.verdicts) {
    auto [rate, share] = nearer_rate(verdict);
    if (verdict.tokens_per_second) rate = significant(*verdict.tokens_per_second) + " tokens/s";
    table.rows.push_back({whose[table.rows.size()], std::string(name_of(verdict.op)), verdict.label,
                          known(verdict.time), rate, share ? percent(*share) : "",
                          outcome_cell(verdict.outcome, verdict.borderline)});
  }
  return table;
}

bool says_the_same(const Verdict& a, const Verdict& b) {
  if (a.outcome != b.outcome || a.device != b.device) return false;
  if (is_collective(a.op) != is_collective(b.op)) return false;
  if (a.op == Op::kernel || b.op == Op::kernel) return a.op == b.op && a.label == b.label;
  return crosses_host_link(a.op) == crosses_host_link(b.op) && (a.op == Op::launch) == (b.op == Op::launch) &&
         (a.op == b.op || a.findings.empty() ||
          (!b.findings.empty() && a.findings[0].id == b.findings[0].id));
}

/// The members of a series that say something new: the last of those that are alike. Beside a problem, a
/// plainly healthy member needs only its row.
std::vector<const Verdict*> worth_detail(const std::vector<Verdict>& verdicts) {
  // A sweep between GPUs starts with small messages on purpose.
  const auto starts_sweep = [&](const Verdict& verdict) {
    return is_collective(verdict.op) && verdict.outcome == Outcome::latency_bound &&
           std::any_of(verdicts.begin(), verdicts.end(), [&](const Verdict& other) {
             return other.op == verdict.op && other.outcome != verdict.outcome;
           });
  };
  const auto healthy = [&](const Verdict& verdict) {
    return verdict.outcome == Outcome::at_limit || starts_sweep(verdict);
  };
  const bool all_healthy = std::all_of(verdicts.begin(), verdicts.end(), healthy);
  std::vector<const Verdict*> chosen;
  for (auto verdict = verdicts.begin(); verdict != verdicts.end(); ++verdict) {
    const bool superseded = std::any_of(verdict + 1, verdicts.end(),
                                        [&](const Verdict& later) { return says_the_same(*verdict, later); });
    if (!superseded && !starts_sweep(*verdict) && (all_healthy || !healthy(*verdict)))
      chosen.push_back(&*verdict);
  }
  return chosen;
}

Section verdicts_section(const Answer& answer) {
  Section section;
  Telling telling;
  section.add(Paragraph{answer.summary, Tone::strong});
  if (answer.verdicts.size() == 1) {
    const Verdict& verdict = answer.verdicts[0];
    if (answer.summary != verdict.summary) section.add(titled(verdict));
    section.add(steps_table(verdict));
    telling.add_shared(answer.findings, section);
    telling.add_causes(verdict, section);
    return section;
  }
  const std::vector<std::string> whose = whose_verdicts(answer);
  section.add(answer.kernels.empty() ? overview(answer, whose) : kernels_table(answer));
  telling.add_shared(answer.findings, section);
  for (const Verdict* verdict : worth_detail(answer.verdicts)) {
    if (verdict->outcome == Outcome::unknown && answer.kernels.empty()) {
      telling.add_first_if_new(*verdict, section);
    } else {
      telling.add_whole(*verdict, section, whose[verdict - answer.verdicts.data()]);
    }
  }
  return section;
}

Section time_shares_section(const RunSummary& run) {
  Table table{{"part", "time", "share", ""}, "lrr", Layout::bare};
  // A whole process's time is mostly that of its imports.
  const bool of_step = run.before_steps && !run.step_shares.empty() && run.step > Seconds(0);
  for (const TimeShare& share : of_step ? run.step_shares : run.time_shares) {
    const double fraction = share.time / (of_step ? *run.step : run.wall);
    if (fraction >= 0.005)
      table.rows.push_back({share.name, to_text(share.time), percent(fraction), Cell::bar_of(fraction)});
  }
  Section section{of_step ? "Where a step's time goes" : "Where the time went"};
  section.add(std::move(table));
  if (run.before_steps && run.after_steps && run.steps) {
    section.add(Remarks().with(
        "Start-up",
        fmt::format("{} before the first of {} steps, and {} after the last.", to_text(*run.before_steps),
                    grouped_digits(*run.steps), to_text(*run.after_steps))));
  }
  return section;
}

Section operations_section(const Answer& answer) {
  constexpr std::size_t most_shown = 10;
  const std::vector<OperationGroup>& groups = answer.run->groups;
  const std::size_t count = std::min(groups.size(), answer.verdicts.size());
  Table table{{"", "count", "total", "each", "rate", "verdict"}, "lrrrr"};
  table.longest_cell = longest_label;
  for (std::size_t index = 0; index < std::min(count, most_shown); ++index) {
    const Verdict& verdict = answer.verdicts[index];
    table.rows.push_back({groups[index].label, fmt::format("{:.0f}", groups[index].count),
                          to_text(groups[index].total), known(verdict.time),
                          verdict.outcome == Outcome::latency_bound ? "" : nearer_rate(verdict).first,
                          outcome_cell(verdict.outcome, verdict.borderline)});
  }
  Section section{"Operations"};
  section.add(std::move(table));
  if (count > most_shown)
    section.add(Remarks().with("", fmt::format("and {} more, which --json lists", count - most_shown)));
  return section;
}

/// Slow groups that take a real part of the time, and that no finding on the program accounts for.
Section slow_operations_section(const Answer& answer, Telling& telling) {
  constexpr std::size_t most_shown = 2;
  const std::vector<OperationGroup>& groups = answer.run->groups;
  Seconds all;
  for (const OperationGroup& group : groups) all += group.total;
  const auto told = [&](const Finding& finding) {
    return std::any_of(answer.findings.begin(), answer.findings.end(),
                       [&](const Finding& other) { return other.id == finding.id; });
  };
  Section section;
  std::size_t shown = 0;
  for (std::size_t index = 0; index < std::min(groups.size(), answer.verdicts.size()) && shown < most_shown;
       ++index) {
    const Verdict& verdict = answer.verdicts[index];
    if (verdict.outcome != Outcome::headroom || groups[index].total < all * 0.1) continue;
    if (std::any_of(verdict.findings.begin(), verdict.findings.end(), told)) continue;
    telling.add_whole(verdict, section);
    ++shown;
  }
  return section;
}

Section run_opening(const Answer& answer, Telling& telling) {
  Section opening;
  opening.add(Paragraph{answer.summary, Tone::strong});
  telling.add_shared(answer.findings, opening);
  if (!answer.run->outlook.empty()) opening.add(Paragraph{answer.run->outlook});
  return opening;
}

Sections run_sections(const Answer& answer) {
  Telling telling;
  const Section opening = run_opening(answer, telling);
  if (answer.verdicts.empty()) return {opening};
  return {opening, ranks_section(*answer.run), time_shares_section(*answer.run), operations_section(answer),
          slow_operations_section(answer, telling)};
}

Section notes_section(const Answer& answer) {
  std::vector<std::string> names;
  for (const DeviceProfile& device : answer.devices) {
    const std::string& name = device.spec.name;
    const auto count = std::count_if(answer.devices.begin(), answer.devices.end(),
                                     [&](const DeviceProfile& other) { return other.spec.name == name; });
    if (name.empty()) continue;
    add_once(names, answer.kernel || !answer.kernels.empty() ? fmt::format("{} ({})", name, device.id)
                    : count > 1                              ? fmt::format("{} x {}", count, name)
                                                             : name);
  }
  Remarks remarks{Tone::faint};
  remarks.with("Device", join(names, "; "));
  if (answer.run && answer.run->operations > 0) {
    remarks.with("Trace",
                 fmt::format("{:.0f} operations; {}tracing cost about {}, which no saving counts.",
                             answer.run->operations,
                             answer.run->cpu > Seconds(0) ? to_text(answer.run->cpu) + " of CPU time; " : "",
                             to_text(answer.run->tracing)));
  }
  for (const std::string& note : answer.notes)
    remarks.with(&note == &answer.notes.front() ? "Notes" : "", note);
  Section section;
  section.add(std::move(remarks));
  if (answer.partial) section.add(Paragraph{"This was interrupted, so it is incomplete.", Tone::warning});
  return section;
}

}  // namespace

std::string verdict_name(const Verdict& verdict) {
  if (!verdict.label.empty()) return verdict.label;
  return verdict.size ? fmt::format("{} of {}", name_of(verdict.op), size_text(*verdict.size))
                      : std::string(name_of(verdict.op));
}

std::vector<std::string> whose_verdicts(const Answer& answer) {
  std::vector<std::string> names(answer.verdicts.size());
  if (answer.devices.size() < 2 || labels_tell_devices_apart(answer.verdicts)) return names;
  const bool names_differ = std::any_of(
      answer.devices.begin(), answer.devices.end(),
      [&](const DeviceProfile& device) { return device.spec.name != answer.devices.front().spec.name; });
  std::transform(answer.verdicts.begin(), answer.verdicts.end(), names.begin(), [&](const Verdict& verdict) {
    const auto index = static_cast<std::size_t>(verdict.device_index.value_or(-1));
    return index < answer.devices.size() ? device_name(answer, index) : names_differ ? verdict.device : "";
  });
  return names;
}

Cell outcome_cell(Outcome outcome, bool borderline) {
  const bool wrong = outcome == Outcome::headroom || outcome == Outcome::above_peak;
  const std::string words = outcome == Outcome::headroom ? "has headroom" : std::string(name_of(outcome));
  if (borderline) return words + " (borderline)";
  return {words, outcome == Outcome::at_limit ? Tone::good : wrong ? Tone::warning : Tone::plain};
}

Table steps_table(const Verdict& verdict) {
  Table table{{"step", "value", "reason"}, "lrl", Layout::wrapped};
  for (const Step& step : verdict.steps) table.rows.push_back({step.label, step.value, step.reason});
  return table;
}

Sections summary_of(const Verdict& verdict) {
  Section section;
  Telling().add_whole(verdict, section);
  return {section};
}

Sections step_conclusions(const Answer& answer) {
  Telling telling;
  return {run_opening(answer, telling), notes_section(answer)};
}

Sections summary_of(const Answer& answer) {
  Sections sections = answer.run ? run_sections(answer) : Sections{verdicts_section(answer)};
  for (Section& section : kernel_sections(answer)) sections.push_back(std::move(section));
  if (!answer.predictions.empty()) sections.push_back(predictions_section(answer));
  sections.push_back(notes_section(answer));
  return sections;
}

}  // namespace headroom::page

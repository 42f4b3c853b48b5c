// What an answer's page adds to its summary: plots, and every verdict in full.

#include <algorithm>
#include <set>

#include "analysis/model/kernels_of.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/page/answer_plots.hpp"
#include "analysis/present/page/pages.hpp"

namespace headroom::page {
namespace {

constexpr std::size_t most_bars = 15;
constexpr std::size_t most_spelled_out = 30;

bool has_step(const Answer& answer) {
  return answer.run && answer.run->traced_step && answer.run->step > Seconds(0);
}

std::vector<std::string> full_names(const Answer& answer) {
  std::vector<std::string> names = whose_verdicts(answer);
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index] = known_parts({verdict_name(answer.verdicts[index]), names[index]}, " on ");
  return names;
}

/// A program's findings cover its verdicts' own, whose savings are for one operation.
Plot savings_plot(const Answer& answer) {
  std::vector<std::pair<Seconds, std::string>> savings;
  const auto add = [&](const Finding& finding, const std::string& of) {
    if (finding.saving > Seconds(0))
      savings.emplace_back(*finding.saving,
                           finding.id + (finding.certainty == Certainty::possible ? " (possible)" : "") + of);
  };
  for (const Finding& finding : answer.findings) add(finding, "");
  const std::vector<std::string> names = full_names(answer);
  for (std::size_t index = 0; !answer.run && index < names.size(); ++index) {
    for (const Finding& finding : answer.verdicts[index].findings)
      add(finding, answer.verdicts.size() > 1 ? ": " + names[index] : "");
  }
  std::stable_sort(savings.begin(), savings.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  savings.resize(std::min(savings.size(), most_bars));
  Plot plot{
      "What each fix could save", "At most. Savings may overlap.", {"finding"}, {"time", Measure::seconds}};
  for (const auto& [saving, name] : savings) {
    plot.series_like({"saving", Look::data, 1})
        .add({static_cast<double>(plot.categories.size()), saving.value()});
    plot.categories.push_back(name);
  }
  return plot;
}

void add_time_plots(const RunSummary& run, Section& section) {
  Plot shares{"Where the time went",
              fmt::format("Of {} in all.", to_text(run.wall)),
              {"part"},
              {"time", Measure::seconds}};
  for (const TimeShare& share : run.time_shares) {
    const double category = shares.category(share.name);
    shares.series_like({"time", Look::data, 0})
        .add({category, share.time.value(), percent(share.time / run.wall)});
  }
  section.add(std::move(shares));

  std::vector<OperationGroup> groups = run.groups;
  std::stable_sort(groups.begin(), groups.end(),
                   [](const OperationGroup& a, const OperationGroup& b) { return a.total > b.total; });
  groups.resize(std::min(groups.size(), most_bars));
  Plot costliest{"The costliest operations", "", {"operation"}, {"time in all", Measure::seconds}};
  for (const OperationGroup& group : groups) {
    costliest.series_like({"time", Look::data, 0})
        .add({static_cast<double>(costliest.categories.size()), group.total.value(),
              fmt::format("{} of them", group.count)});
    costliest.categories.push_back(group.label);
  }
  section.add(std::move(costliest));
}

Table all_verdicts(const Answer& answer, const std::vector<std::string>& names) {
  Table table{{"operation", "verdict", "bytes", "time", "rate", "of ceiling"}, "llrrrr"};
  for (const Verdict& verdict : answer.verdicts) {
    table.rows.push_back({names[table.rows.size()], outcome_cell(verdict.outcome, verdict.borderline),
                          known(verdict.bytes), known(verdict.time), known(verdict.rate),
                          verdict.share_of_ceiling ? percent(*verdict.share_of_ceiling) : ""});
  }
  table.fold_under(fmt::format("All {} verdicts", answer.verdicts.size()));
  return table;
}

std::string title_of(const Answer& answer) {
  if (answer.run) return answer.run->command.empty() ? "A traced program" : join(answer.run->command, " ");
  if (answer.kernel) return answer.kernel->name;
  return answer.verdicts.size() == 1
             ? verdict_name(answer.verdicts[0])
             : fmt::format("{} {}", answer.verdicts.size(), answer.kernels.empty() ? "verdicts" : "kernels");
}

Plot shapes_plot(const KernelSummary& kernel) {
  Plot plot{"Launch shapes",
            fmt::format("Of {}, at the largest size.", kernel.name),
            {"grid x block"},
            {"time", Measure::seconds}};
  for (const ShapeTrial& shape : kernel.shapes) {
    if (!shape.time) continue;
    const double category =
        plot.category(fmt::format("{} x {}{}", shape.grid, shape.block, shape.judged ? " (judged)" : ""));
    plot.series_like({"time", Look::data, 0}).add({category, shape.time->value(), shape.best ? "best" : ""});
  }
  return plot;
}

void add_further_findings(const Verdict& verdict, Page& page) {
  if (verdict.findings.size() <= findings_in_summary) return;
  Section& section = page.details.emplace_back(Section{"Further findings", true});
  for (std::size_t index = findings_in_summary; index < verdict.findings.size(); ++index)
    section.add(verdict.findings[index]);
}

void add_verdicts(const Answer& answer, Page& page) {
  if (answer.verdicts.empty()) return;
  if (answer.verdicts.size() == 1 && !answer.run) return add_further_findings(answer.verdicts[0], page);
  std::set<std::string> advised;
  const std::vector<std::string> names = full_names(answer);
  page.details.push_back({"The verdicts", true});
  if (!has_step(answer)) page.details.back().add(all_verdicts(answer, names));
  if (answer.verdicts.size() > most_spelled_out)
    page.details.back().add(
        Paragraph{fmt::format("The first {} follow; the JSON and the CSV hold them all.", most_spelled_out)});
  for (std::size_t index = 0; index < std::min(answer.verdicts.size(), most_spelled_out); ++index) {
    const Verdict& verdict = answer.verdicts[index];
    Section& section = page.details.emplace_back(Section{names[index]});
    section.add(Paragraph{verdict.summary});
    section.add(steps_table(verdict));
    for (const Finding& finding : verdict.findings) section.add(finding);
    if (advised.insert(verdict.advice).second) section.add(Paragraph{verdict.advice});
  }
}

}  // namespace

Page page_of(const Answer& answer) {
  std::vector<const DeviceProfile*> devices;
  std::vector<std::string> names;
  for (const DeviceProfile& device : answer.devices) {
    if (std::find(names.begin(), names.end(), device.spec.name) != names.end()) continue;
    names.push_back(device.spec.name);
    devices.push_back(&device);
  }
  Page page{title_of(answer), join(names, "; "),
            has_step(answer) ? step_conclusions(answer) : summary_of(answer)};

  Section time{"Time and savings", true};
  if (has_step(answer)) {
    time = step_pictures(answer);
  } else {
    time.add(savings_plot(answer));
    if (answer.run) add_time_plots(*answer.run, time);
  }
  Section curves{"Your operations against the ceilings", true};
  for (const KernelSummary* kernel : kernels_of(answer)) {
    const auto peak = answer.verdicts.empty() ? std::nullopt : answer.verdicts.front().peak;
    for (Plot& plot : sweep_plots(*kernel, peak)) curves.add(std::move(plot));
    curves.add(shapes_plot(*kernel));
  }
  const DeviceProfile unknown;
  for (const DeviceProfile* device : devices.empty() ? std::vector{&unknown} : devices) {
    for (Plot& plot : operation_plots(answer, *device)) {
      if (devices.size() > 1) plot.title = fmt::format("{}: {}", device->spec.name, plot.title);
      curves.add(std::move(plot));
    }
  }
  for (Section* section : answer.run ? std::vector{&time, &curves} : std::vector{&curves, &time}) {
    if (!section->blocks.empty()) page.details.push_back(std::move(*section));
  }
  if (Section elsewhere = prediction_pictures(answer.predictions, std::nullopt); !elsewhere.blocks.empty())
    page.details.push_back(std::move(elsewhere));
  if (has_step(answer)) page.details.push_back(operator_list(answer));
  add_verdicts(answer, page);
  for (const DeviceProfile* device : devices) {
    if (device->spec.name.empty() && !device->spec.peak) continue;
    for (Section& section : device_details(*device)) page.details.push_back(std::move(section));
  }
  return page;
}

}  // namespace headroom::page

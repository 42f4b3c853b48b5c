#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/judge/compare/figures.hpp"
#include "analysis/model/kernels_of.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/result_peak.hpp"
#include "analysis/present/exports.hpp"
#include "analysis/present/terminal.hpp"

namespace headroom {
namespace {

std::string cell(std::string_view words) {
  std::string safe = printable(words);
  // A spreadsheet would run it as a formula.
  if (trim(safe).find_first_of("=+-@") == 0) safe.insert(0, "'");
  if (safe.find_first_of(",;\"") == std::string::npos) return safe;
  return '"' + join(split(safe, '"'), "\"\"") + '"';
}

std::string cell(std::optional<double> number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "";
}

template <class Kind>
std::string cell(const std::optional<Quantity<Kind>>& quantity) {
  return quantity ? cell(quantity->value()) : "";
}

using Row = std::vector<std::pair<std::string, std::string>>;

/// A table whose columns are those of all its rows, in the order first seen.
class Sheet {
 public:
  void declare(const std::vector<std::string>& columns) {
    for (const std::string& column : columns) {
      if (numbers_.try_emplace(column, columns_.size()).second) columns_.push_back(column);
    }
  }

  void add(const Row& lead, const Row& rest) {
    std::vector<std::string>& cells = rows_.emplace_back();
    for (const Row* part : {&lead, &rest}) {
      for (const auto& [column, content] : *part) {
        declare({column});
        cells.resize(columns_.size());
        cells[numbers_[column]] = content;
      }
    }
  }

  std::string text() {
    std::string lines = join(columns_, ",") + "\n";
    for (std::vector<std::string>& cells : rows_) {
      cells.resize(columns_.size());
      lines += join(cells, ",") + "\n";
    }
    return lines;
  }

 private:
  std::vector<std::string> columns_;
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::vector<std::string>> rows_;
};

/// The size has a column of its own, since most plots are against it.
Row figure_cells(const std::string& name, const Params& params, Unit unit, const Row& rest) {
  std::optional<double> size;
  std::vector<std::string> others;
  for (const auto& [key, param] : params) {
    if (key == "size" && std::holds_alternative<double>(param)) {
      size = std::get<double>(param);
    } else {
      others.push_back(key + "=" +
                       std::visit([](const auto& held) { return fmt::format("{}", held); }, param));
    }
  }
  Row row = {{"name", cell(name)},
             {"size", cell(size)},
             {"params", cell(join(others, " "))},
             {"unit", cell(name_of(unit))}};
  row.insert(row.end(), rest.begin(), rest.end());
  return row;
}

void add_rows(const Profile& profile, Row lead, Sheet& sheet) {
  lead.emplace_back("host", cell(profile.host.name));
  for (const DeviceProfile& device : profile.devices) {
    Row own = lead;
    own.insert(own.end(), {{"device_id", cell(device.id)}, {"device", cell(device.spec.name)}});
    for (const Result& result : device.results) {
      sheet.add(own, figure_cells(result.name, result.params, result.unit,
                                  {{"value", cell(result.value)},
                                   {"best", cell(result.best)},
                                   {"spread", cell(result.spread)},
                                   {"samples", cell(result.samples)},
                                   {"peak", cell(peak_for(result, device.spec))},
                                   {"labels", cell(join(result.labels, " "))},
                                   {"note", cell(result.note)}}));
    }
    if (device.results.empty())
      sheet.add(own, figure_cells(compare::memory_peak_figure, {}, Unit::bytes_per_second,
                                  {{"peak", cell(device.spec.peak)}}));
  }
}

Row verdict_cells(const Verdict& verdict) {
  std::vector<std::string> findings;
  for (const Finding& finding : verdict.findings) findings.push_back(finding.id);
  const auto& expected = verdict.expected;
  return {{"device", cell(verdict.device)},
          {"label", cell(verdict.label)},
          {"op", cell(name_of(verdict.op))},
          {"verdict", cell(name_of(verdict.outcome))},
          {"size", cell(verdict.size)},
          {"bytes", cell(verdict.bytes)},
          {"seconds", cell(verdict.time)},
          {"bytes_per_second", cell(verdict.rate)},
          {"peak_bytes_per_second", cell(verdict.peak)},
          {"expected_low_seconds", expected ? cell(expected->low.value()) : ""},
          {"expected_high_seconds", expected ? cell(expected->high.value()) : ""},
          {"share_of_ceiling", cell(verdict.share_of_ceiling)},
          {"findings", cell(join(findings, " "))},
          {"summary", cell(verdict.summary)}};
}

void add_rows(const std::vector<Prediction>& predictions, const Row& lead, Sheet& sheet) {
  for (const Prediction& one : predictions) {
    const auto seconds = [&](Seconds PredictedTime::*end) {
      return one.time ? cell(((*one.time).*end).value()) : "";
    };
    sheet.add(lead, {{"row", "prediction"},
                     {"device", cell(one.device)},
                     {"power_mode", cell(one.power_mode)},
                     {"fits", one.fits ? "true" : "false"},
                     {"fit_assumed", one.fit_assumed ? "true" : "false"},
                     {"bound", one.bound ? cell(name_of(*one.bound)) : ""},
                     {"seconds", seconds(&PredictedTime::typical)},
                     {"low_seconds", seconds(&PredictedTime::low)},
                     {"high_seconds", seconds(&PredictedTime::high)},
                     {"ratio", cell(one.ratio)},
                     {"watts", cell(one.watts)},
                     {"modelled_share", cell(one.modelled_share)},
                     {"reason", cell(one.reason)}});
  }
}

void add_rows(const PredictionReport& report, const Row& lead, Sheet& sheet) {
  add_rows(report.predictions, lead, sheet);
}

void add_rows(const Answer& answer, Row lead, Sheet& sheet) {
  lead.emplace_back("row", "verdict");
  for (std::size_t index = 0; index < answer.verdicts.size(); ++index) {
    Row row = verdict_cells(answer.verdicts[index]);
    if (answer.run && index < answer.run->groups.size()) {
      const OperationGroup& group = answer.run->groups[index];
      row.insert(row.end(), {{"count", cell(group.count)}, {"total_seconds", cell(group.total.value())}});
    }
    const Verdict& verdict = answer.verdicts[index];
    if (answer.devices.size() > 1 && verdict.device_index)
      row.emplace_back("device_index", cell(*verdict.device_index));
    if (verdict.borderline) row.emplace_back("borderline", "true");
    sheet.add(lead, row);
  }
  lead.back().second = "finding";
  for (const Finding& finding : answer.findings) {
    sheet.add(lead, {{"findings", cell(finding.id)},
                     {"summary", cell(finding.message)},
                     {"saving_seconds", cell(finding.saving)}});
  }
  lead.back().second = "time-share";
  for (const TimeShare& share : answer.run ? answer.run->time_shares : std::vector<TimeShare>())
    sheet.add(lead, {{"label", cell(share.name)}, {"total_seconds", cell(share.time.value())}});
  lead.back().second = "sweep";
  for (const KernelSummary* kernel : kernels_of(answer)) {
    for (const SweepPoint& point : kernel->sweep) {
      sheet.add(lead, {{"label", cell(kernel->name)},
                       {"verdict", cell(name_of(point.outcome))},
                       {"bytes", cell(point.bytes.value())},
                       {"seconds", cell(point.warm.value())},
                       {"cold_seconds", cell(point.cold)},
                       {"tuned_seconds", cell(point.tuned)}});
    }
  }
  lead.pop_back();
  add_rows(answer.predictions, lead, sheet);
  sheet.declare({"row"});
}

void add_rows(const ComparisonReport& report, const Row& lead, Sheet& sheet) {
  for (const ComparedGroup& group : report.groups) {
    const auto start = [&](const char* kind, const Subject& subject) {
      Row row = lead;
      row.insert(row.end(), {{"row", kind},
                             {"group", cell(group.title)},
                             {"subject", cell(subject.label)},
                             {"subject_file", cell(subject.file)}});
      return row;
    };
    for (const Shortfall& shortfall : group.shortfalls) {
      const Row row = start(report.fleet ? "outlier" : "regression", shortfall.subject);
      const std::pair<std::string, std::string> causes("causes", cell(join(shortfall.causes, "; ")));
      if (shortfall.losses.empty()) sheet.add(row, {causes});
      for (const Loss& loss : shortfall.losses) {
        sheet.add(row, figure_cells(loss.name, loss.params, loss.unit,
                                    {{"value", cell(loss.value)},
                                     {"baseline", cell(loss.expected)},
                                     {"ratio", loss.value ? cell(*loss.value / loss.expected) : ""},
                                     causes}));
      }
    }
    for (const ComparedFigure& figure : group.figures) {
      for (std::size_t subject = 0; subject < figure.values.size(); ++subject) {
        const ComparedValue& one = figure.values[subject];
        if (!one.value) continue;
        sheet.add(start("figure", group.subjects[subject]),
                  figure_cells(figure.name, figure.params, figure.unit,
                               {{"value", cell(one.value)},
                                {"baseline", cell(figure.values.front().value)},
                                {"ratio", cell(one.ratio)},
                                {"uncertainty", cell(one.uncertainty)},
                                {"change", one.change ? cell(name_of(*one.change)) : ""}}));
      }
    }
  }
  for (const UnreadFile& unread : report.unread)
    sheet.add(lead,
              {{"row", "unread"}, {"subject_file", cell(unread.file)}, {"causes", cell(unread.reason)}});
}

}  // namespace

std::string to_csv(const std::vector<Exported>& documents) {
  Sheet sheet;
  for (const Exported& document : documents) {
    const Row lead = documents.size() > 1 ? Row{{"file", cell(document.file)}} : Row();
    std::visit([&](const auto& content) { add_rows(content, lead, sheet); }, document.content);
  }
  return sheet.text();
}

}  // namespace headroom

#include "analysis/present/page/model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/model/text.hpp"

namespace headroom::page {
namespace {

bool is_empty(const Paragraph& paragraph) { return paragraph.words.empty(); }
bool is_empty(const Bullets& bullets) { return bullets.items.empty(); }
bool is_empty(const Remarks& remarks) { return remarks.items.empty(); }
bool is_empty(const Table& table) { return table.rows.empty(); }
bool is_empty(const Finding& /*finding*/) { return false; }
bool is_empty(const Plot& plot) { return plot.series.empty(); }

std::string point_text(const Point& point, Measure measure) {
  const std::string start = point.from ? measure_text(*point.from, measure) + " to " : "";
  return start + measure_text(point.y, measure) + (point.note.empty() ? "" : " (" + point.note + ")");
}

Plot lane_totals(Plot plot) {
  plot.lanes = false;
  for (Series& series : plot.series) {
    std::map<double, double> totals;
    for (const Point& point : series.points) totals[point.x] += point.y - point.from.value_or(0);
    series.points.clear();
    for (const auto& [lane, total] : totals) series.add({lane, total});
  }
  return plot;
}

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.heading.size(); column-- > 0;) {
    const auto fills_it = [&](const Row& row) {
      return column < row.size() && (!row[column].words.empty() || row[column].bar);
    };
    if (std::any_of(table.rows.begin(), table.rows.end(), fills_it)) continue;
    const auto drop = [&](auto& cells) {
      if (column < cells.size()) cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(column));
    };
    drop(table.heading);
    drop(table.alignment);
    for (Row& row : table.rows) drop(row);
  }
}

}  // namespace

Measure measure_of(Unit unit) {
  return unit == Unit::per_second ? Measure::rate : *from_name<Measure>(name_of(unit));
}

std::string measure_text(double value, Measure measure) {
  if (measure == Measure::bytes) return size_text(Bytes(value));
  if (measure == Measure::count) return significant(value);
  if (measure == Measure::ratio) return significant(value) + "x";
  return value_text(value, from_name<Unit>(name_of(measure)).value_or(Unit::per_second));
}

void Series::add(Point point) {
  if (std::isfinite(point.x) && std::isfinite(point.y) && std::isfinite(point.from.value_or(0)))
    points.push_back(std::move(point));
}

Series& Plot::series_like(const Series& wanted) {
  const auto found = std::find_if(series.begin(), series.end(), [&](const Series& each) {
    return each.name == wanted.name && each.look == wanted.look;
  });
  return found != series.end() ? *found : series.emplace_back(wanted);
}

double Plot::category(const std::string& name) {
  auto found = std::find(categories.begin(), categories.end(), name);
  if (found == categories.end()) found = categories.insert(found, name);
  return static_cast<double>(found - categories.begin());
}

Cell Cell::bar_of(double share) {
  Cell cell;
  cell.bar = share > 0 ? std::min(share, 1.0) : 0.0;
  return cell;
}

Cell Cell::of_number(std::string content, double value) {
  Cell cell(std::move(content));
  cell.number = value;
  return cell;
}

void Table::fold_under(std::string words) {
  caption = {std::move(words), Tone::strong};
  folded = true;
}

Remarks& Remarks::with(std::string label, std::string words) {
  if (!words.empty()) items.push_back({std::move(label), std::move(words)});
  return *this;
}

Table table_behind(const Plot& plot) {
  if (plot.lanes) return table_behind(lane_totals(plot));
  Table table{{plot.x.title}, plot.categories.empty() ? "r" : "l"};
  std::map<double, Row> rows;
  for (std::size_t column = 0; column < plot.series.size(); ++column) {
    table.heading.emplace_back(plot.series[column].name);
    table.alignment += 'r';
    for (const Point& point : plot.series[column].points) {
      std::string& cell = rows.try_emplace(point.x, plot.series.size() + 1).first->second[column + 1].words;
      cell += (cell.empty() ? "" : "; ") + point_text(point, plot.y.measure);
    }
  }
  for (auto& [x, row] : rows) {
    row[0] = plot.categories.empty() ? measure_text(x, plot.x.measure)
                                     : plot.categories[static_cast<std::size_t>(x)];
    table.rows.push_back(std::move(row));
  }
  return table;
}

void Section::add(Block block) {
  if (auto* plot = std::get_if<Plot>(&block)) {
    auto& all = plot->series;
    all.erase(std::remove_if(all.begin(), all.end(), [](const Series& one) { return one.points.empty(); }),
              all.end());
  }
  if (auto* table = std::get_if<Table>(&block)) drop_empty_columns(*table);
  if (!std::visit([](const auto& held) { return is_empty(held); }, block)) blocks.push_back(std::move(block));
}

bool Repeats::said(const std::string& topic, const std::string& words) {
  return !words.empty() && std::exchange(last_[topic], words) == words;
}

void Repeats::shorten(Finding& finding) {
  const bool message = said(finding.id + " message", finding.message);
  const bool confirm = said(finding.id + " confirm", finding.confirm);
  const bool fix = said(finding.id + " fix", finding.fix + finding.code);
  if (message) finding.message = "As above.";
  if (confirm) finding.confirm = fix ? "" : "as above.";
  if (fix) {
    finding.fix = message ? "" : "as above.";
    finding.code.clear();
  }
}

void Repeats::shorten(Table& table) {
  constexpr std::size_t longest_repeated = 40;
  if (table.layout != Layout::wrapped || table.folded) return;
  for (Row& row : table.rows) {
    if (row.size() > 1 && said(row.front().words, row.back().words) &&
        row.back().words.size() > longest_repeated)
      row.back() = {"as above", Tone::faint};
  }
}

void Repeats::shorten(Sections& sections) {
  for (Section& section : sections) {
    for (Block& block : section.blocks) {
      if (auto* finding = std::get_if<Finding>(&block)) shorten(*finding);
      if (auto* table = std::get_if<Table>(&block)) shorten(*table);
    }
  }
}

std::vector<std::string> code_spans(std::string_view prose) {
  std::vector<std::string> pieces = split(prose, '`');
  // A lone or doubled backtick is part of some name, so all of it stays text.
  bool paired = pieces.size() % 2 == 1;
  for (std::size_t index = 1; index + 1 < pieces.size(); ++index) paired = paired && !pieces[index].empty();
  return paired ? pieces : std::vector{std::string(prose)};
}

std::string source_text(const SourceLine& source) {
  return source.function.empty() ? fmt::format("{}:{}", source.file, source.line)
                                 : fmt::format("{} in {}", source.function, source.file);
}

std::string finding_qualifiers(const Finding& finding) {
  std::string words = finding.certainty == Certainty::possible ? " (possible)" : "";
  if (finding.step_saving > Seconds(0)) {
    words += fmt::format(", saves about {} a step", to_text(*finding.step_saving));
  } else if (finding.saving > Seconds(0)) {
    words += ", saves up to " + to_text(*finding.saving);
  }
  if (finding.saving_measured) words += " (measured)";
  std::vector<std::string> place;
  if (finding.source) place.push_back(source_text(*finding.source));
  if (!finding.operators.empty()) place.push_back(finding.operators.front());
  return place.empty() ? words : words + ", at " + join(place, ", ");
}

Cell spread_cell(const Result& result) { return {fmt::format("+-{:.1f}%", result.spread * 50), Tone::faint}; }

std::string known_parts(std::vector<std::string> parts, std::string_view separator) {
  parts.erase(std::remove(parts.begin(), parts.end(), ""), parts.end());
  return join(parts, separator);
}

}  // namespace headroom::page

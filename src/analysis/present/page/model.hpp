#pragma once

// What a page holds, before it is terminal text, Markdown or HTML. Every string is plain text, but
// that prose may set a command between backticks.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/model/profile.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/names.hpp"

namespace headroom::page {

enum class Measure { byte_rate, flop_rate, rate, seconds, fraction, bytes, count, ratio };
constexpr EnumNames<8> enum_names(Measure /*tag*/) {
  return {"B/s", "FLOP/s", "op/s", "s", "fraction", "B", "count", "ratio"};
}
Measure measure_of(Unit unit);
std::string measure_text(double value, Measure measure);

struct Axis {
  std::string title;
  Measure measure = Measure::count;
  bool logarithmic = false;
};

struct Point {
  double x = 0;  ///< In a plot of categories, the category's number.
  double y = 0;
  std::string note;
  std::optional<double> from;  ///< Where a bar starts, if not at 0.
};

enum class Look { data, limit, dots };
constexpr EnumNames<3> enum_names(Look /*tag*/) { return {"data", "limit", "dots"}; }

struct Series {
  std::string name;
  Look look = Look::data;
  std::optional<std::size_t> colour;  ///< A limit with none is grey.
  std::size_t dash = 0;
  std::vector<Point> points;

  void add(Point point);  ///< Ignores what is not finite.
};

/// Curves against `x`, or with categories a bar for each.
struct Plot {
  std::string title;
  std::string caption;
  Axis x;
  Axis y;
  std::vector<std::string> categories;
  bool stacked = false;
  std::vector<Series> series;
  bool lanes = false;  ///< A timeline: each category holds any number of bars, each with its start.

  /// The one of that name and look, added as `wanted` if it is new.
  Series& series_like(const Series& wanted);
  double category(const std::string& name);
};

enum class Tone { plain, strong, faint, good, warning };
constexpr EnumNames<5> enum_names(Tone /*tag*/) { return {"plain", "strong", "faint", "good", "warning"}; }

struct Cell {
  std::string words;
  Tone tone = Tone::plain;
  std::optional<double> bar;     ///< A share from 0 to 1, drawn in place of words.
  std::optional<double> number;  ///< What it sorts by, if not its words.

  Cell(const char* content = "") : words(content) {}
  Cell(std::string content, Tone in_tone = Tone::plain) : words(std::move(content)), tone(in_tone) {}
  static Cell bar_of(double share);
  static Cell of_number(std::string content, double value);
};

/// The last cell of a short row spans the rest. An empty row is a gap.
using Row = std::vector<Cell>;

/// How a terminal sets a table.
enum class Layout {
  headed,
  bare,     ///< The cells speak for themselves, so the heading is left out.
  wrapped,  ///< Bare, and each row ends in words that may take several lines.
};

struct Table {
  Row heading;
  std::string alignment;  ///< An 'l' or 'r' for each column; further ones are left-aligned.
  Layout layout = Layout::headed;
  std::vector<Row> rows;
  Cell caption;
  bool folded = false;           ///< A page hides it behind its caption.
  std::size_t longest_cell = 0;  ///< If set, a terminal shortens those that are longer.
  bool sortable = false;         ///< On a page, by any column.

  bool aligns_right(std::size_t column) const {
    return column < alignment.size() && alignment[column] == 'r';
  }
  bool holds_prose(const Row& row, std::size_t column) const {
    return layout == Layout::wrapped && column + 1 == row.size();
  }
  void fold_under(std::string words);
};
Table table_behind(const Plot& plot);

struct Paragraph {
  std::string words;
  Tone tone = Tone::plain;
  bool inset = false;  ///< It belongs to the paragraph above.
};

struct Bullets {
  std::vector<std::string> items;
  Tone tone = Tone::plain;
};

struct Remark {
  std::string label;  ///< "Note"; empty for one that needs none, or that shares the one above.
  std::string words;
};

/// Short lines under the block that they remark on.
struct Remarks {
  Tone tone = Tone::plain;
  std::vector<Remark> items;

  /// Adds one, unless it has no words.
  Remarks& with(std::string label, std::string words);
};

using Block = std::variant<Paragraph, Bullets, Remarks, Table, Finding, Plot>;

struct Section {
  std::string heading;  ///< Empty for one that goes on from the last.
  bool major = false;
  std::vector<Block> blocks;
  std::string aside;  ///< Said after the heading.

  /// Ignores a block with nothing in it, and drops a table's empty columns.
  void add(Block block);
};
using Sections = std::vector<Section>;

struct Page {
  std::string title;
  std::string subtitle;
  Sections summary;
  Sections details;
};

/// Shortens each fix, explanation or long reason to "as above" where its last telling had the same words.
class Repeats {
 public:
  void shorten(Sections& sections);

 private:
  bool said(const std::string& topic, const std::string& words);
  void shorten(Finding& finding);
  void shorten(Table& table);

  std::map<std::string, std::string> last_;
};

/// Prose cut at its pairs of backticks: the pieces at odd places are code.
std::vector<std::string> code_spans(std::string_view prose);

/// What follows a finding's id: " (possible), saves up to 3 ms".
std::string finding_qualifiers(const Finding& finding);
/// "train.py:88", or "solve in ./app" without debug information.
std::string source_text(const SourceLine& source);

/// "+-0.6%".
Cell spread_cell(const Result& result);

/// Joins those that are not empty.
std::string known_parts(std::vector<std::string> parts, std::string_view separator);

template <class Kind>
std::string known(const std::optional<Quantity<Kind>>& quantity) {
  return quantity ? to_text(*quantity) : "";
}

}  // namespace headroom::page

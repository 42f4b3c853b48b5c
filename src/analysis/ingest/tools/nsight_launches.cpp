#include "analysis/ingest/tools/nsight_launches.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/model/unit_words.hpp"

namespace headroom::importers {
namespace {

struct MetricRow {
  std::string_view name;
  std::string_view unit;
  std::string_view value;
};

constexpr std::pair<std::string_view, Counter> metric_names[] = {
    {"Duration", Counter::duration},
    {"gpu__time_duration.sum", Counter::duration},
    {"DRAM Throughput", Counter::dram},
    {"SOL DRAM", Counter::dram},
    {"SOL FB", Counter::dram},
    {"dram__throughput.avg.pct_of_peak_sustained_elapsed", Counter::dram},
    {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", Counter::dram},
    {"Memory Throughput", Counter::memory},
    {"Memory [%]", Counter::memory},
    {"SOL Memory", Counter::memory},
    {"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed", Counter::memory},
    {"Compute (SM) Throughput", Counter::compute},
    {"Compute (SM) [%]", Counter::compute},
    {"SM [%]", Counter::compute},
    {"SOL SM", Counter::compute},
    {"sm__throughput.avg.pct_of_peak_sustained_elapsed", Counter::compute},
    {"L1/TEX Cache Throughput", Counter::l1},
    {"SOL L1/TEX Cache", Counter::l1},
    {"SOL TEX", Counter::l1},
    {"L2 Cache Throughput", Counter::l2},
    {"SOL L2 Cache", Counter::l2},
    {"SOL L2", Counter::l2},
    {"Waves Per SM", Counter::waves},
    {"Grid Size", Counter::grid},
    {"Block Size", Counter::block},
    {"SMs", Counter::sms},  // "# SMs", less the mark
    {"# SMs", Counter::sms},
    {"dram__bytes.sum.per_second", Counter::rate},
    {"dram__bytes.sum", Counter::bytes},
    {"dram__bytes_read.sum", Counter::bytes_read},
    {"dram__bytes_write.sum", Counter::bytes_written},
    // Their names on the RTX 50 series.
    {"dram__bytes_op_read.sum", Counter::bytes_read},
    {"dram__bytes_op_write.sum", Counter::bytes_written},
    // Orin, Thor and Spark have none of those.
    {"lts__d_sectors_fill_sysmem.sum", Counter::sectors_read},
    {"lts__t_sectors_aperture_sysmem_op_write.sum", Counter::sectors_written},
    {"smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct", Counter::store_efficiency}};

/// It groups digits as the user's locale does, and never prints three decimals.
std::optional<double> value_of(std::string_view written) {
  const std::size_t mark = written.find_last_of(".,");
  const bool has_decimals = mark != std::string_view::npos && written.size() - mark != 4;
  std::string plain;
  for (std::size_t at = 0; at < written.size(); ++at) {
    if (is_digit(written[at])) {
      plain += written[at];
    } else if (has_decimals && at == mark) {
      plain += '.';
    } else if (!contains(".,' ", written.substr(at, 1))) {
      return std::nullopt;
    }
  }
  return figure(plain);
}

std::optional<double> factor_of(Counter metric, std::string_view unit) {
  switch (metric) {
    case Counter::duration: {
      const auto word = find_unit_word(unit.substr(0, 16), false);
      return word && word->dimension == Dimension{0, 1, 0} ? std::optional(word->factor) : std::nullopt;
    }
    case Counter::rate:
      return ends_with(unit, "/s") || ends_with(unit, "/second") ? bytes_in(unit) : std::nullopt;
    case Counter::bytes:
    case Counter::bytes_read:
    case Counter::bytes_written:
      return bytes_in(unit);
    case Counter::sectors_read:
    case Counter::sectors_written:
    case Counter::waves:
    case Counter::grid:
    case Counter::block:
    case Counter::sms:
      return 1;
    default:
      return unit == "%" ? std::optional(0.01) : std::nullopt;
  }
}

/// A text row of a metric that matters. The unit may be missing, and the value may hold spaces.
std::optional<MetricRow> metric_row(std::string_view line) {
  for (const auto& known : metric_names) {
    const std::string_view name = known.first;
    if (line.size() <= name.size() + 1 || line[name.size()] != ' ' || !starts_with(line, name)) continue;
    const std::string_view rest = line.substr(name.size() + 1);
    if (is_digit(rest[0])) return MetricRow{name, "", rest};
    const std::size_t space = rest.find(' ');
    if (space != std::string_view::npos)
      return MetricRow{name, rest.substr(0, space), rest.substr(space + 1)};
  }
  return std::nullopt;
}

/// Empty for another metric, or if the unit or the value makes no sense for it.
std::optional<std::pair<Counter, double>> read_counter(const MetricRow& row) {
  for (auto [name, metric] : metric_names) {
    if (name != row.name) continue;
    // The memory workload section gives DRAM's rate under the name that speed of light gives to a share.
    if (metric == Counter::memory && row.unit != "%") metric = Counter::rate;
    const auto factor = factor_of(metric, row.unit);
    const auto value = value_of(row.value);
    if (factor && value) return std::pair(metric, *factor * *value);
  }
  return std::nullopt;
}

/// "(64, 1, 1)".
void set_shape(Launch& launch, Counter metric, std::string_view shape) {
  if (shape.size() < 3 || shape.size() > 48 || shape.front() != '(' || shape.back() != ')') return;
  double product = 1;
  for (const std::string_view side : cells_of(shape.substr(1, shape.size() - 2)))
    product *= figure(side).value_or(0);
  if (product >= 1) launch.metrics[metric] = product;
}

/// "name (64, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0", or its forms in older versions.
std::optional<Launch> read_heading(std::string_view line) {
  if (!(contains(line, ", Context ") && contains(line, ", Stream ")) && !contains(line, ", Invocations "))
    return std::nullopt;
  Launch launch;
  launch.name = line;
  if (const std::size_t times = line.rfind(")x(");
      times != std::string_view::npos && line.rfind('(', times) != std::string_view::npos) {
    const std::size_t open = line.rfind('(', times);
    set_shape(launch, Counter::grid, line.substr(open, times + 1 - open));
    set_shape(launch, Counter::block, line.substr(times + 2, line.find(')', times + 2) - times - 1));
    launch.name = line.substr(0, open);
  }
  if (const std::size_t device = line.rfind(", Device "); device != std::string_view::npos)
    launch.device = first_integer(line.substr(device + 9));
  if (const std::size_t cc = line.rfind(", CC "); cc != std::string_view::npos)
    launch.capability = line.substr(cc + 5, line.find(',', cc + 5) - cc - 5);
  return launch;
}

class LaunchReader {
 public:
  explicit LaunchReader(const Lines& lines) : lines_(lines) {}

  Launches run() {
    for (; at_ < lines_.size(); ++at_) {
      const std::string_view line = lines_[at_];
      if (read_csv_heading(line) || read_csv_row(line)) continue;
      if (auto heading = read_heading(line)) {
        start(std::move(*heading));
      } else if (starts_with(line, "Section: GPU Speed Of Light") &&
                 starts_with(lines_[at_ - 1], "==PROF==")) {
        start({0, field_of(lines_[at_ - 1]).value_or(Field{}).value});
      } else if (starts_with(line, "Metric Name ")) {
        summary_ = ends_with(line, " Average");
      } else if (const auto row = metric_row(line)) {
        read_text(*row);
      }
    }
    finish();
    return {std::move(launches_), cut_line_};
  }

 private:
  /// Round values are printed without decimals, so only more of the table shows that one is complete.
  bool table_goes_on() const {
    const std::string_view next = lines_[at_ + 1];
    return starts_with(next, "-") || contains(next, "cycle") || starts_with(next, "Function Cache") ||
           starts_with(next, "Cluster ") || (!next.empty() && is_digit(next.back()));
  }

  void read_text(MetricRow row) {
    if (summary_) {
      const Words columns = words_of(row.value);
      if (columns.size() != 3) return;
      row.value = columns[2];
    }
    if (table_goes_on() || whole_figure(row.value.substr(row.value.rfind(' ') + 1), 2)) return add(row);
    if (const auto metric = read_counter(row); metric && !launch_.get(metric->first)) cut_line_ = lines_[at_];
  }

  /// A spreadsheet may have changed the separator, the quotes or the case.
  bool read_csv_heading(std::string_view line) {
    if (line.size() < 30) return false;
    const std::string plain = lower(line);
    if (!contains(plain, "metric name") && !(contains(plain, "kernel name") && contains(plain, "__")))
      return false;
    for (const char separator : {',', ';', ' '}) {
      std::map<std::string, std::size_t> columns;
      const Words cells = cells_of(line, separator);
      for (std::size_t index = 0; index < cells.size(); ++index) columns[lower(cells[index])] = index;
      const bool raw_page = columns.count("metric name") == 0;
      if (raw_page && columns.count("kernel name") == 0) continue;
      columns_ = std::move(columns);
      separator_ = separator;
      raw_units_ = raw_page ? cells_of(lines_[++at_], separator) : Words();
      if (raw_units_.size() > cells.size()) columns_.clear();  // the heading has lost its start
      return true;
    }
    return false;
  }

  std::string_view cell_in(const Words& cells, std::string_view column) const {
    const auto found = columns_.find(std::string(column));
    return found != columns_.end() && found->second < cells.size() ? cells[found->second] : "";
  }

  bool read_csv_row(std::string_view line) {
    if (columns_.empty() || (line[0] != '"' && !is_digit(line[0]))) return false;
    Words cells = cells_of(line, separator_);
    if (lines_.unfinished(at_) && is_digit(line.back()) && std::count(line.begin(), line.end(), '"') % 2 == 0)
      cells.pop_back();
    const auto cell = [&](std::string_view column) { return cell_in(cells, column); };
    const bool raw_page = !raw_units_.empty();
    if (cell(raw_page ? "kernel name" : "metric name").empty()) return false;
    if (raw_page || cell("id") != id_ || cell("kernel name") != launch_.name) {
      id_ = cell("id");
      start({0, cell("kernel name"), first_integer(cell("device")), cell("cc")});
      set_shape(launch_, Counter::grid, cell("grid size"));
      set_shape(launch_, Counter::block, cell("block size"));
    }
    if (raw_page) {
      for (const auto& [name, metric] : metric_names) add({name, cell_in(raw_units_, name), cell(name)});
      add({"Grid Size", "", cell("launch__grid_size")});
      add({"Block Size", "", cell("launch__block_size")});
    } else {
      add({cell("metric name"), cell("metric unit"),
           cell(columns_.count("average") != 0 ? "average" : "metric value")});
    }
    return true;
  }

  void add(const MetricRow& row) {
    const auto metric = read_counter(row);
    if (!metric) return;
    // Tables pasted without their kernels' headings follow one another.
    const bool shape = metric->first == Counter::grid || metric->first == Counter::block;
    if (!shape && std::find(seen_.begin(), seen_.end(), row.name) != seen_.end() &&
        launch_.get(metric->first))
      start({});
    seen_.push_back(row.name);
    if (shape) seen_.pop_back();
    if (launch_.metrics.empty()) launch_.line = at_;
    launch_.metrics[metric->first] = metric->second;
  }

  void start(Launch next) {
    finish();
    launch_ = std::move(next);
    launch_.line = at_;
    seen_.clear();
  }

  /// A lone "Duration" could be anybody's.
  void finish() {
    for (const Counter metric : {Counter::dram, Counter::memory, Counter::compute, Counter::rate,
                                 Counter::bytes, Counter::bytes_read}) {
      if (launch_.get(metric)) return launches_.push_back(std::exchange(launch_, {}));
    }
  }

  const Lines& lines_;
  std::size_t at_ = 0;
  std::vector<Launch> launches_;
  Launch launch_;
  Words seen_;  ///< The names of this launch's rows.
  bool summary_ = false;
  std::map<std::string, std::size_t> columns_;
  Words raw_units_;  ///< The raw page has a column a metric, and their units under the heading.
  char separator_ = ',';
  std::string_view id_;
  std::string_view cut_line_;
};

}  // namespace

std::optional<double> Launch::bytes_read() const {
  const auto sectors = get(Counter::sectors_read);
  return get(Counter::bytes_read) || !sectors ? get(Counter::bytes_read)
                                              : std::optional(*sectors * sector_bytes);
}

// L2 merges stores to parts of a sector before they go on.
std::optional<double> Launch::bytes_written() const {
  const auto sectors = get(Counter::sectors_written);
  if (get(Counter::bytes_written) || !sectors) return get(Counter::bytes_written);
  return *sectors * sector_bytes * get(Counter::store_efficiency).value_or(1);
}

std::string metrics_to_ask(std::string_view listed) {
  std::map<std::string_view, int> chips_with;
  const Lines lines(listed);
  for (std::size_t at = 0; at < lines.size(); ++at) ++chips_with[lines[at].substr(0, lines[at].find(' '))];
  std::vector<std::string> chosen;
  const auto choose = [&](std::initializer_list<Counter> wanted) {
    for (const Counter counter : wanted) {
      const auto* found =
          std::find_if(std::begin(metric_names), std::end(metric_names), [&](const auto& known) {
            return known.second == counter && contains(known.first, "__") &&
                   chips_with[known.first.substr(0, known.first.find('.'))] == chips_with["sm__throughput"];
          });
      if (found != std::end(metric_names)) chosen.emplace_back(found->first);
    }
  };
  choose({Counter::bytes_read, Counter::bytes_written});
  if (chosen.empty()) choose({Counter::sectors_read, Counter::sectors_written, Counter::store_efficiency});
  choose({Counter::dram, Counter::memory, Counter::compute});
  return join(chosen, ",");
}

Launches read_launches(const Lines& lines) { return LaunchReader(lines).run(); }

}  // namespace headroom::importers

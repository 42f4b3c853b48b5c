#include "machine/kernel/scaled_counts.hpp"

#include <algorithm>
#include <functional>

namespace headroom {
namespace {

/// A leading count is a line's instructions or an access's requests. Those after it are parts of it.
enum class Standing { whole_launch, leading, following };

/// Replaces each count that grows with the size.
void map_counts(KernelCounts& counts, const std::function<double(double, Standing)>& change) {
  for (Bytes* bytes : {&counts.read, &counts.written, &counts.read_in_sectors, &counts.written_in_sectors})
    *bytes = Bytes(change(bytes->value(), Standing::whole_launch));
  counts.threads = change(counts.threads, Standing::whole_launch);
  for (LineCounts& line : counts.lines) {
    for (const auto member : growing_line_counts)
      line.*member =
          change(line.*member, member == &LineCounts::instructions ? Standing::leading : Standing::following);
    for (auto& entry : line.flops) entry.second = Flops(change(entry.second.value(), Standing::following));
    for (AccessCounts& access : line.accesses) {
      for (const auto member : growing_access_counts)
        access.*member = change(access.*member,
                                member == &AccessCounts::requests ? Standing::leading : Standing::following);
    }
  }
}

/// The counts in the lines and accesses of `layout`, so that two launches' are visited in the same order.
KernelCounts laid_out_as(const KernelCounts& layout, KernelCounts counts) {
  const std::vector<LineCounts> own = std::move(counts.lines);
  counts.lines.clear();
  for (const LineCounts& wanted : layout.lines) {
    const auto found = std::find_if(own.begin(), own.end(), [&](const LineCounts& line) {
      return line.source.line == wanted.source.line && line.source.file == wanted.source.file;
    });
    LineCounts& line = counts.lines.emplace_back(found != own.end() ? *found : LineCounts{});
    std::map<Precision, Flops> flops;
    for (const auto& entry : wanted.flops) flops[entry.first] = line.flops[entry.first];
    line.flops = flops;
    std::vector<AccessCounts> accesses;
    for (const AccessCounts& like : wanted.accesses) {
      const auto same =
          std::find_if(line.accesses.begin(), line.accesses.end(), [&](const AccessCounts& each) {
            return each.space == like.space && each.kind == like.kind && each.width == like.width &&
                   each.array == like.array;
          });
      accesses.push_back(same != line.accesses.end() ? *same : AccessCounts{});
    }
    line.accesses = accesses;
  }
  return counts;
}

Law in_proportion_to(Law law, const Extents& size, double value) {
  const double factor = law.at(size) > 0 ? value / law.at(size) : 0;
  for (Law::Term& term : law.terms) term.factor *= factor;
  return law;
}

}  // namespace

ScaledCounts::ScaledCounts(const std::vector<Extents>& sizes, std::vector<KernelCounts> counts)
    : largest_(counts.back()) {
  std::vector<double> totals;
  std::vector<std::vector<double>> series;
  std::vector<Standing> standings;
  for (KernelCounts& each : counts) {
    totals.push_back(all_instructions(each));
    KernelCounts aligned = laid_out_as(largest_, std::move(each));
    standings.clear();
    map_counts(aligned, [&](double value, Standing standing) {
      standings.push_back(standing);
      series.resize(std::max(series.size(), standings.size()));
      series[standings.size() - 1].push_back(value);
      return value;
    });
  }
  instructions_ = fit_law(sizes, totals);
  std::map<std::vector<double>, Law> fitted;
  Law leader;
  double all = 0;
  double lawless = 0;
  for (std::size_t index = 0; index < series.size(); ++index) {
    const std::vector<double>& values = series[index];
    if (fitted.count(values) == 0) fitted[values] = fit_law(sizes, values, instructions_.degree());
    const Law& law = fitted[values];
    // The way in which a warp straddles rows, say, settles only once they are long enough.
    const bool follows = standings[index] == Standing::following && !law.holds();
    laws_.push_back(follows ? in_proportion_to(leader, sizes.back(), values.back()) : law);
    if (standings[index] != Standing::leading) continue;
    leader = law;
    all += values.back();
    lawless += law.holds() ? 0 : values.back();
  }
  holds_ = instructions_.holds() && lawless <= 0.2 * all;
}

KernelCounts ScaledCounts::at(const Extents& size) const {
  KernelCounts counts = largest_;
  auto law = laws_.begin();
  map_counts(counts, [&](double /*small*/, Standing /*standing*/) { return (law++)->at(size); });
  return counts;
}

double all_instructions(const KernelCounts& counts) {
  double instructions = 0;
  for (const LineCounts& line : counts.lines) instructions += line.instructions;
  return instructions;
}

bool has_barriers(const KernelCounts& counts) {
  return std::any_of(counts.lines.begin(), counts.lines.end(),
                     [](const LineCounts& line) { return line.barriers > 0; });
}

void multiply_counts(KernelCounts& counts, double factor) {
  map_counts(counts, [&](double value, Standing /*standing*/) { return value * factor; });
}

}  // namespace headroom

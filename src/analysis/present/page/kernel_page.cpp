// What `headroom kernel` adds to its verdicts: the counts by line, the sizes, the shapes and the assumptions.

#include <algorithm>
#include <tuple>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "analysis/present/page/pages.hpp"

namespace headroom::page {
namespace {

/// "32 (4)": for each request in the line's worst access, with the least that would do where that is less.
std::string per_request(const LineCounts& line, Space space, double AccessCounts::*count,
                        double AccessCounts::*least) {
  const AccessCounts* worst = nullptr;
  for (const AccessCounts& access : line.accesses) {
    if (access.space != space || access.requests <= 0) continue;
    if (worst == nullptr || access.*count - access.*least > worst->*count - worst->*least) worst = &access;
  }
  if (worst == nullptr) return "";
  const std::string each = fmt::format("{:.3g}", worst->*count / worst->requests);
  return worst->*count > worst->*least * 1.1
             ? fmt::format("{} ({:.3g})", each, worst->*least / worst->requests)
             : each;
}

std::vector<Cell> line_row(const LineCounts& line, double instructions, bool has_warps) {
  Bytes requested;
  for (const AccessCounts& access : line.accesses) {
    if (access.space == Space::global) requested += access.requested();
  }
  const std::string& file = line.source.file;
  std::vector<Cell> row = {
      line.source.line > 0 ? fmt::format("{}:{}", file.substr(file.find_last_of('/') + 1), line.source.line)
                           : "other",
      percent(line.instructions / instructions), requested > Bytes(0) ? to_text(requested) : "",
      line.all_flops() > Flops(0) ? to_text(line.all_flops()) : ""};
  if (!has_warps) return row;
  row.emplace_back(per_request(line, Space::global, &AccessCounts::sectors, &AccessCounts::least_sectors));
  row.emplace_back(per_request(line, Space::shared, &AccessCounts::passes, &AccessCounts::least_passes));
  row.emplace_back(
      line.divergent > line.branches * 0.01 ? percent(line.divergent / std::max(1.0, line.branches)) : "");
  return row;
}

Section lines_section(const KernelSummary& kernel, bool has_warps) {
  constexpr std::size_t most_lines = 10;
  if (!kernel.counts) return {};
  std::vector<const LineCounts*> lines;
  for (const LineCounts& line : kernel.counts->lines) {
    if (!line.accesses.empty() || line.all_flops() > Flops(0) || line.divergent > 0) lines.push_back(&line);
  }
  if (lines.empty()) return {};
  std::stable_sort(lines.begin(), lines.end(),
                   [](const auto* a, const auto* b) { return a->instructions > b->instructions; });
  lines.resize(std::min(lines.size(), most_lines));
  std::sort(lines.begin(), lines.end(), [](const auto* a, const auto* b) {
    return std::tie(a->source.file, a->source.line) < std::tie(b->source.file, b->source.line);
  });
  Table table{{"line", "instructions", "requested", "arithmetic"}, "lrrrrrr"};
  if (has_warps) table.heading.insert(table.heading.end(), {"sectors", "bank turns", "divergent"});
  const double instructions = std::max(1.0, kernel.counts->total(&LineCounts::instructions));
  for (const LineCounts* line : lines) table.rows.push_back(line_row(*line, instructions, has_warps));
  Section section{fmt::format("Counted in {}", kernel.name)};
  section.add(std::move(table));
  if (has_warps)
    section.add(Remarks().with(
        "", "Sectors and turns are for each request, with the least that would do in brackets."));
  return section;
}

Section sweep_section(const KernelSummary& kernel) {
  if (kernel.sweep.size() < 2) return {};
  Table table{{"elements", "moved", "warm", "cold", "tuned", "warm rate", "of tuned", ""}, "rrrrrrr"};
  for (const SweepPoint& point : kernel.sweep) {
    table.rows.push_back({grouped_digits(point.elements), to_text(point.bytes), to_text(point.warm),
                          known(point.cold), known(point.tuned), to_text(point.bytes / point.warm),
                          point.tuned ? percent(*point.tuned / point.warm) : "",
                          outcome_cell(point.outcome)});
  }
  Section section{"Sizes, beside Headroom's tuned kernel of the same traffic"};
  section.add(std::move(table));
  if (kernel.latency_bound_below) {
    section.add(Remarks().with("", fmt::format("It stops being latency-bound at about {} elements.",
                                               grouped_digits(*kernel.latency_bound_below))));
  }
  return section;
}

Section shapes_section(const KernelSummary& kernel) {
  if (kernel.shapes.empty() || kernel.sweep.empty()) return {};
  Table table{{"threads", "grid", "block", "time", "rate", ""}, "rrrrr"};
  for (const ShapeTrial& shape : kernel.shapes) {
    const char* rank = !shape.best ? "" : shape.judged ? "none is clearly faster" : "best";
    const Tone tone = !shape.problem.empty() ? Tone::warning : shape.best ? Tone::good : Tone::plain;
    table.rows.push_back(
        {grouped_digits(shape.items), shape.grid, shape.block, known(shape.time),
         shape.time ? to_text(kernel.sweep.back().bytes / *shape.time) : "",
         Cell(known_parts({shape.judged ? "judged above" : "", rank, shape.problem}, "; "), tone)});
  }
  Section section{"Launch shapes, each checked for the same output"};
  section.add(std::move(table));
  return section;
}

Section assumptions_section(const KernelSummary& kernel) {
  Table table{{"type", "argument", "value", "why"}, "", Layout::bare};
  for (const KernelArgument& argument : kernel.arguments) {
    const bool is_buffer = !argument.access.empty();
    table.rows.push_back({argument.type, argument.name,
                          is_buffer ? "[" + argument.value + "]" : "= " + argument.value,
                          known_parts({argument.access, argument.reason}, "; ")});
  }
  Section section{fmt::format("Assumed for {} (--arg, --grid and --block override it)", kernel.name)};
  section.add(std::move(table));
  section.add(Remarks().with("Launch", kernel.launch));
  return section;
}

}  // namespace

Table kernels_table(const Answer& answer) {
  Table table{{"kernel", "time", "rate", "arithmetic", "of ceiling", "verdict", "first cause"}, "lrrrrll"};
  table.longest_cell = 48;
  for (const Verdict& verdict : answer.verdicts) {
    std::string cause = verdict.findings.empty() ? "" : verdict.findings.front().id;
    if (!cause.empty() && verdict.findings.front().source)
      cause += fmt::format(", line {}", verdict.findings.front().source->line);
    table.rows.push_back({verdict.label, known(verdict.time), known(verdict.rate), known(verdict.flop_rate),
                          verdict.share_of_ceiling ? percent(*verdict.share_of_ceiling) : "",
                          outcome_cell(verdict.outcome, verdict.borderline), cause});
  }
  return table;
}

Sections kernel_sections(const Answer& answer) {
  const bool has_warps = !answer.devices.empty() && answer.devices.front().spec.kind == DeviceKind::gpu;
  if (answer.kernel) {
    const KernelSummary& kernel = *answer.kernel;
    return {lines_section(kernel, has_warps), sweep_section(kernel), shapes_section(kernel),
            assumptions_section(kernel)};
  }
  // Of several, the sizes and shapes are left to the JSON, the plots and --name.
  Sections sections;
  for (const KernelSummary& kernel : answer.kernels) {
    Section& section = sections.emplace_back(assumptions_section(kernel));
    for (const Finding& finding : kernel.findings) section.add(finding);
    Remarks notes{Tone::faint};
    for (const std::string& note : kernel.notes)
      notes.with(&note == &kernel.notes.front() ? "Notes" : "", note);
    section.add(std::move(notes));
  }
  return sections;
}

}  // namespace headroom::page

// A profiler's trace as pictures of one step, a table of its operators, and a table of a job's ranks.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "analysis/present/page/pages.hpp"

namespace headroom::page {
namespace {

/// The same in every picture. A host that waits is as grey as a device that is idle.
std::size_t colour_of(Activity activity) {
  constexpr std::array<std::size_t, 11> colours = {0, 5, 3, 7, 4, 1, 2, 6, 8, 9, 6};
  return colours[static_cast<std::size_t>(activity)];
}

Plot stacked_step(std::string title, std::string caption) {
  return {std::move(title), std::move(caption), {"part"}, {"time", Measure::seconds}, {"a step"}, true};
}

Plot step_shares_plot(const RunSummary& run) {
  Plot plot =
      stacked_step("Where a step's time goes", fmt::format("On the device, of {}.", to_text(*run.step)));
  for (const TimeShare& share : run.step_shares) {
    const Activity activity = from_name<Activity>(share.name).value_or(Activity::other_kernels);
    plot.series_like({share.name, Look::data, colour_of(activity)})
        .add({0, share.time.value(), percent(share.time / *run.step)});
  }
  return plot;
}

Plot avoidable_plot(const Answer& answer) {
  constexpr std::array<std::size_t, 5> colours = {2, 1, 4, 7, 5};
  const RunSummary& run = *answer.run;
  if (!(run.step_after < run.step)) return {};
  Plot plot = stacked_step("What is avoidable", "Each saving is what a fix adds to the others.");
  plot.series_like({"with all the fixes", Look::data, colour_of(Activity::idle)})
      .add({0, run.step_after->value(), percent(*run.step_after / *run.step)});
  for (const Finding& finding : answer.findings) {
    if (!(finding.step_saving > Seconds(0))) continue;
    const std::string name = finding.id + (finding.certainty == Certainty::possible ? " (possible)" : "");
    plot.series.push_back({name, Look::data, colours[(plot.series.size() - 1) % colours.size()]});
    plot.series.back().add({0, finding.step_saving->value(), percent(*finding.step_saving / *run.step)});
  }
  return plot;
}

Plot timeline_plot(const RunSummary& run) {
  Plot plot{"A step's timeline",
            "As traced, with the profiler's cost. The host may be at work on a later step. Where operations "
            "are too "
            "short to see, the longest gives its colour to its neighbours.",
            {"lane"},
            {"time", Measure::seconds}};
  plot.lanes = true;
  for (const Lane& lane : run.timeline) {
    const double category =
        plot.category(lane.device ? fmt::format("GPU {}, stream {}", *lane.device, lane.id)
                                  : fmt::format("host thread {}", lane.id));
    for (const LaneSpan& span : lane.spans) {
      const auto group = static_cast<std::size_t>(span.group.value_or(-1));
      plot.series_like({std::string(name_of(span.activity)), Look::data, colour_of(span.activity)})
          .add({category, (span.start + span.time).value(),
                group < run.groups.size() ? run.groups[group].label : "", span.start.value()});
    }
  }
  return plot;
}

template <class Kind>
Cell sorting_cell(const std::optional<Quantity<Kind>>& quantity) {
  return quantity ? Cell::of_number(to_text(*quantity), quantity->value()) : Cell();
}

Table operators_table(const Answer& answer) {
  constexpr std::size_t most_rows = 300;
  const RunSummary& run = *answer.run;
  const std::size_t count = std::min(run.groups.size(), answer.verdicts.size());
  Table table{{"operator", "place", "calls", "a step", "over ceiling", "each", "bandwidth", "arithmetic",
               "of ceiling", "verdict"},
              "llrrrrrrrl"};
  table.sortable = true;
  table.caption = fmt::format(
      "{}Calls are counted over the whole trace. \"Over ceiling\" is the time a step that tuned "
      "kernels would not need.",
      count > most_rows ? fmt::format("The {} costliest of {}. ", most_rows, count) : "");
  for (std::size_t index = 0; index < std::min(count, most_rows); ++index) {
    const OperationGroup& group = run.groups[index];
    const Verdict& verdict = answer.verdicts[index];
    const std::optional<double>& share = verdict.share_of_ceiling;
    const bool loses = share && group.in_step && verdict.outcome == Outcome::headroom;
    table.rows.push_back(
        {group.label, verdict.source ? source_text(*verdict.source) : "",
         Cell::of_number(fmt::format("{:.0f}", group.count), group.count), sorting_cell(group.in_step),
         loses ? sorting_cell(std::optional(*group.in_step * (1 - *share))) : Cell(),
         sorting_cell(verdict.time), sorting_cell(verdict.rate),
         sorting_cell(verdict.flops && verdict.time ? std::optional(*verdict.flops / *verdict.time)
                                                    : std::nullopt),
         share ? Cell::of_number(percent(*share), *share) : Cell(),
         outcome_cell(verdict.outcome, verdict.borderline)});
  }
  return table;
}

/// The one that was judged, and those that spend most on their own, in the order of their numbers.
std::vector<RankTimes> telling_ranks(std::vector<RankTimes> ranks, std::size_t most) {
  std::stable_sort(ranks.begin(), ranks.end(), [](const RankTimes& a, const RankTimes& b) {
    return std::pair(a.judged, a.working + a.idle) > std::pair(b.judged, b.working + b.idle);
  });
  ranks.resize(std::min(ranks.size(), most));
  std::sort(ranks.begin(), ranks.end(),
            [](const RankTimes& a, const RankTimes& b) { return a.rank < b.rank; });
  return ranks;
}

Plot ranks_plot(const RunSummary& run) {
  constexpr std::size_t most_ranks = 32;
  Plot plot{"A step on each rank",
            "As traced. The rank that the others wait for has the least communication.",
            {"rank"},
            {"time", Measure::seconds},
            {},
            true};
  for (const RankTimes& rank : telling_ranks(run.ranks, most_ranks)) {
    const double category = plot.category(fmt::format("rank {}", rank.rank));
    plot.series_like({"working", Look::data, 0}).add({category, rank.working.value()});
    plot.series_like({"idle", Look::data, colour_of(Activity::idle)}).add({category, rank.idle.value()});
    plot.series_like({"only communicating", Look::data, colour_of(Activity::communication)})
        .add({category, rank.communicating.value()});
  }
  return plot;
}

}  // namespace

Section ranks_section(const RunSummary& run) {
  constexpr std::size_t most_ranks = 8;
  if (run.ranks.empty()) return {};
  Table table{{"rank", "step", "working", "idle", "only communicating", ""}, "rrrrr"};
  for (const RankTimes& rank : telling_ranks(run.ranks, most_ranks)) {
    table.rows.push_back({std::to_string(rank.rank), to_text(rank.step), to_text(rank.working),
                          to_text(rank.idle), to_text(rank.communicating), rank.judged ? "judged here" : ""});
  }
  Section section{"Each rank's GPU, as traced"};
  section.add(std::move(table));
  if (run.ranks.size() > most_ranks)
    section.add(Remarks().with(
        "", fmt::format("and {} quicker ones, which --json lists", run.ranks.size() - most_ranks)));
  return section;
}

Section step_pictures(const Answer& answer) {
  Section section{"The step", true};
  section.add(step_shares_plot(*answer.run));
  section.add(avoidable_plot(answer));
  section.add(timeline_plot(*answer.run));
  section.add(ranks_plot(*answer.run));
  return section;
}

Section operator_list(const Answer& answer) {
  Section section{"The operators", true};
  section.add(operators_table(answer));
  return section;
}

}  // namespace headroom::page

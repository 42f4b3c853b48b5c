#include "analysis/present/page/answer_plots.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/model/text.hpp"
#include "analysis/predict/expectation.hpp"
#include "analysis/present/page/device_plots.hpp"
#include "analysis/present/page/pages.hpp"
#include "analysis/present/page/roofs.hpp"

namespace headroom::page {
namespace {

using Verdicts = std::vector<const Verdict*>;

/// The same operations twice: time shows the fixed cost, and bandwidth the ceiling.
struct PlotPair {
  Plot time;
  Plot rate;

  explicit PlotPair(const std::string& title)
      : time{title + ": time", "", {"bytes moved", Measure::bytes, true}, {"time", Measure::seconds, true}},
        rate{title + ": bandwidth", "", time.x, {"bandwidth", Measure::byte_rate}} {}

  void add(const Series& like, Bytes bytes, Seconds taken, const std::string& note = "") {
    time.series_like(like).add({bytes.value(), taken.value(), note});
    rate.series_like(like).add({bytes.value(), (bytes / taken).value(), note});
  }
  void add_peak(ByteRate peak, Bytes from, Bytes to) {
    for (const Bytes bytes : {from, to})
      rate.series_like({"peak", Look::limit}).add({bytes.value(), peak.value()});
  }
};

Series dots() { return {"yours", Look::dots, dot_colour}; }

std::string dot_note(const Verdict& verdict) {
  return fmt::format("{}, {}", verdict_name(verdict), name_of(verdict.outcome));
}

/// An operation like those in the answer, but of no size yet.
Observation pattern_of(const Answer& answer, Op op, std::optional<MemoryKind> host_memory) {
  Observation pattern{op};
  pattern.host_memory = host_memory;
  const bool of_kernels = answer.kernel || !answer.kernels.empty();
  pattern.timed_by_headroom = answer.run || of_kernels;
  pattern.timing = answer.run ? Timing::device : of_kernels ? Timing::events : Timing::unknown;
  return pattern;
}

/// One line where the ceiling was measured, and the two ends of its range where it is an estimate.
void add_ceiling(Observation pattern, const DeviceProfile& device, Bytes from, Bytes to, std::size_t colour,
                 PlotPair& plots) {
  const std::string name(pattern.host_memory ? name_of(*pattern.host_memory) : name_of(pattern.op));
  for (pattern.bytes = from; pattern.bytes <= to; pattern.bytes = *pattern.bytes * 2) {
    pattern.size = *pattern.bytes / arrays_moved(pattern.op);
    const auto expected = expected_time(pattern, device);
    if (!expected) continue;
    if (expected->basis == Basis::measured || expected->basis == Basis::reference) {
      const char* basis = expected->basis == Basis::measured ? "measured" : "reference unit";
      plots.add({fmt::format("{}, {}", name, basis), Look::data, colour}, *pattern.bytes,
                TimeRange{expected->low, expected->high}.middle());
    } else {
      plots.add({name + ", best estimate", Look::data, colour}, *pattern.bytes, expected->low);
      plots.add({name + ", lowest estimate", Look::data, colour, 1}, *pattern.bytes, expected->high);
    }
  }
}

void add_path(const Answer& answer, const DeviceProfile& device, const std::string& title,
              const Verdicts& verdicts, std::vector<Plot>& all) {
  if (verdicts.empty()) return;
  PlotPair plots(title);
  Bytes from = kibibytes(1);
  Bytes to = gibibytes(1);
  std::set<std::pair<Op, std::optional<MemoryKind>>> kinds;
  for (const Verdict* verdict : verdicts) {
    // A rate that came with no size was judged where size no longer matters.
    const Bytes bytes = verdict->bytes.value_or(large_enough(verdict->op, device));
    const Seconds time =
        verdict->bytes && verdict->time ? *verdict->time : bytes / verdict->rate.value_or(ByteRate(0));
    if (bytes >= Bytes(1) && bytes < Bytes(1e15)) {
      if (verdict->time || verdict->rate)
        plots.add(dots(), bytes, time, dot_note(*verdict) + (verdict->bytes ? "" : ", size not given"));
      from = std::min(from, Bytes(std::exp2(std::floor(std::log2(bytes.value())))));
      to = std::max(to, bytes * 2);
    }
    if (!crosses_host_link(verdict->op)) {
      if (kinds.size() < 3) kinds.insert({verdict->op, std::nullopt});
      continue;
    }
    for (const MemoryKind kind :
         {MemoryKind::pinned, MemoryKind::pageable, verdict->host_memory.value_or(MemoryKind::pinned)})
      kinds.insert({verdict->op, kind});
  }
  std::size_t colour = 0;
  for (const auto& [op, host_memory] : kinds) {
    add_ceiling(pattern_of(answer, op, host_memory), device, from, to, colour, plots);
    colour += colour + 1 == dot_colour ? 2 : 1;
  }
  if (verdicts.front()->peak) plots.add_peak(*verdicts.front()->peak, from, to);
  for (const Plot& plot : {plots.time, plots.rate}) {
    if (plot.series.size() > 1 || verdicts.size() > 1) all.push_back(plot);  // A lone dot shows nothing.
  }
}

/// A sweep between GPUs has its ceiling at each of its sizes.
void add_links(Verdicts verdicts, std::vector<Plot>& all) {
  if (verdicts.size() < 2) return;
  std::stable_sort(verdicts.begin(), verdicts.end(),
                   [](const Verdict* a, const Verdict* b) { return a->bytes < b->bytes; });
  PlotPair plots("Between GPUs");
  for (const Verdict* verdict : verdicts) {
    plots.add(dots(), *verdict->bytes, *verdict->time, dot_note(*verdict));
    if (!verdict->expected) continue;
    const std::string name = fmt::format("{} on {} GPUs", name_of(verdict->op), verdict->gpus.value_or(2));
    plots.add({name + ", best estimate", Look::data, 0}, *verdict->bytes, verdict->expected->low);
    plots.add({name + ", lowest estimate", Look::data, 0, 1}, *verdict->bytes, verdict->expected->high);
  }
  all.insert(all.end(), {plots.time, plots.rate});
}

/// Operations whose bytes are not known can still be held against the time that they should take.
Plot times_plot(const Verdicts& verdicts) {
  Plot plot{"Time against what is expected", "", {"operation"}, {"time", Measure::seconds}};
  for (const Verdict* verdict : verdicts) {
    const auto category = static_cast<double>(plot.categories.size());
    plot.categories.push_back(verdict_name(*verdict));
    plot.series_like({"expected", Look::data, 0})
        .add({category, verdict->expected->high.value(), "", verdict->expected->low.value()});
    plot.series_like(dots()).add({category, verdict->time->value(), std::string(name_of(verdict->outcome))});
  }
  return plot;
}

/// A product, or a kernel right of the ridge, is not judged against the memory's curves.
bool only_on_roofline(const Verdict& verdict) {
  if (verdict.op == Op::matmul || is_model_step(verdict.op)) return verdict.flops && verdict.bytes;
  return verdict.flops && verdict.peak_flops && verdict.time && verdict.bytes && verdict.peak &&
         *verdict.flops / *verdict.peak_flops > *verdict.bytes / *verdict.peak;
}

/// A step has hundreds of operators whose dots would hide the few that matter.
bool is_negligible(const Answer& answer, std::size_t verdict) {
  if (!answer.run || !answer.run->step_busy || verdict >= answer.run->groups.size()) return false;
  const std::optional<Seconds>& time = answer.run->groups[verdict].in_step;
  return time && *time < *answer.run->step_busy / 500;
}

/// The verdicts' dots, all of one type, under the roofs that bear on them.
Plot roofline_of(const std::string& dtype, const Verdicts& verdicts, const DeviceProfile& device) {
  Series yours = dots();
  std::vector<FlopRate> held_to;
  for (const Verdict* verdict : verdicts) {
    const bool timed = verdict->time.has_value();
    const Seconds time = timed ? *verdict->time : *verdict->expected->typical;
    if (!timed) yours.name = "expected";
    yours.add({verdict->flops->value() / verdict->bytes->value(), (*verdict->flops / time).value(),
               timed ? dot_note(*verdict) : verdict_name(*verdict)});
    if (verdict->peak_flops) held_to.push_back(*verdict->peak_flops);
  }
  // A plain FP32 kernel has a measured curve, and no use for the tensor cores' roofs.
  const auto is_product = [](const Verdict* verdict) {
    return verdict->op == Op::matmul || is_model_step(verdict->op);
  };
  if (precision_named(dtype) == Precision{DataType::fp32} &&
      std::none_of(verdicts.begin(), verdicts.end(), is_product)) {
    Plot plot = roofline_plot({{"", &device}});
    if (plot.series.empty()) return {};
    for (Series& roof : plot.series) {
      for (const Point& dot : yours.points) {
        if (roof.look == Look::limit && !roof.points.empty())
          roof.points.back().x = std::max(roof.points.back().x, dot.x * 2);
      }
    }
    plot.series.push_back(std::move(yours));
    return plot;
  }
  Plot plot = bare_roofline();
  if (dtype.empty()) {  // The first release did not record it.
    plot.caption += " The saved verdict does not say which roof is its own.";
  } else {
    plot.title += ", " + dtype;
  }
  plot.series.push_back(std::move(yours));
  add_type_roofs(device.spec, held_to, plot);
  return plot.series.size() > 1 ? plot : Plot{};
}

}  // namespace

std::vector<Plot> operation_plots(const Answer& answer, const DeviceProfile& device) {
  constexpr std::size_t most_timed = 20;
  Verdicts in_memory;
  Verdicts uploads;
  Verdicts downloads;
  Verdicts only_timed;
  Verdicts between_gpus;
  std::map<std::string, Verdicts> by_type;
  for (const Verdict& verdict : answer.verdicts) {
    if (answer.devices.size() > 1 && verdict.device != device.spec.name) continue;
    if (is_negligible(answer, static_cast<std::size_t>(&verdict - answer.verdicts.data()))) continue;
    const bool only_expected = answer.verdicts.size() == 1 && verdict.expected && verdict.expected->typical;
    if (verdict.flops && verdict.bytes && (verdict.time || only_expected))
      by_type[verdict.peak_flops ? verdict.dtype : ""].push_back(&verdict);
    if (only_on_roofline(verdict)) continue;
    if (is_collective(verdict.op)) {
      if (verdict.bytes && verdict.time) between_gpus.push_back(&verdict);
    } else if (verdict.op != Op::launch && (verdict.bytes || verdict.rate)) {
      (verdict.op == Op::h2d ? uploads : verdict.op == Op::d2h ? downloads : in_memory).push_back(&verdict);
    } else if (verdict.time && verdict.expected && only_timed.size() < most_timed) {
      only_timed.push_back(&verdict);
    }
  }
  std::vector<Plot> plots;
  add_path(answer, device, "In memory", in_memory, plots);
  add_path(answer, device, "Host to device", uploads, plots);
  add_path(answer, device, "Device to host", downloads, plots);
  add_links(between_gpus, plots);
  if (between_gpus.size() == 1 && between_gpus[0]->expected) only_timed.push_back(between_gpus[0]);
  plots.push_back(times_plot(only_timed));
  for (const auto& [dtype, verdicts] : by_type) {
    const bool leads = answer.run && answer.run->step;
    plots.insert(leads ? plots.begin() : plots.end(), roofline_of(dtype, verdicts, device));
  }
  return plots;
}

std::vector<Plot> sweep_plots(const KernelSummary& kernel, std::optional<ByteRate> peak) {
  if (kernel.sweep.size() < 2) return {};
  PlotPair plots(kernel.name + " at each size");
  for (const SweepPoint& point : kernel.sweep) {
    plots.add({"warm cache", Look::data, dot_colour}, point.bytes, point.warm,
              std::string(name_of(point.outcome)));
    if (point.cold) plots.add({"cold cache", Look::data, 1}, point.bytes, *point.cold);
    if (point.tuned) plots.add({"Headroom's tuned kernel", Look::data, 0}, point.bytes, *point.tuned);
  }
  if (peak) plots.add_peak(*peak, kernel.sweep.front().bytes, kernel.sweep.back().bytes);
  return {plots.time, plots.rate};
}

}  // namespace headroom::page

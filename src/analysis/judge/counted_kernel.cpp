#include "analysis/judge/counted_kernel.hpp"

#include <algorithm>
#include <map>

#include "analysis/judge/arithmetic.hpp"
#include "analysis/judge/rules.hpp"

namespace headroom {
namespace causes {

Finding Site::finding(evidence::OfKernel seen, Fix fix, Odds odds) const {
  Finding found = {odds, std::move(seen), fix};
  if (line->source.line > 0) found.place.source = line->source;
  return found;
}

std::optional<Site> worst_line(const KernelCounts& counts,
                               const std::function<double(const LineCounts&)>& waste) {
  std::multimap<double, const LineCounts*, std::greater<>> by_waste;
  for (const LineCounts& line : counts.lines) {
    if (const double wasted = waste(line); wasted > 0) by_waste.emplace(wasted, &line);
  }
  if (by_waste.empty()) return std::nullopt;
  Site site = {by_waste.begin()->second};
  std::vector<int>& others = site.at.other_lines;
  for (const auto& [wasted, line] : by_waste) {
    if (line != site.line && line->source.line > 0 && line->source.file == site.line->source.file &&
        wasted * 4 >= by_waste.begin()->first && others.size() < 4)
      others.push_back(line->source.line);
  }
  std::sort(others.begin(), others.end());
  return site;
}

std::optional<Site> worst_access(const KernelCounts& counts,
                                 const std::function<double(const AccessCounts&)>& waste) {
  auto site = worst_line(counts, [&](const LineCounts& line) {
    double sum = 0;
    for (const AccessCounts& access : line.accesses) sum += waste(access);
    return sum;
  });
  if (!site) return site;
  site->access = &*std::max_element(site->line->accesses.begin(), site->line->accesses.end(),
                                    [&](const auto& a, const auto& b) { return waste(a) < waste(b); });
  site->at.array = site->access->array;
  return site;
}

void thin_out(LineCounts& line, AccessCounts& access, double share) {
  // Each goes with the instruction that finds its address.
  const double dropped = 2 * access.requests * (1 - share) / std::max(1.0, line.instructions);
  line.instructions *= std::max(share, 1 - dropped);
  line.thread_instructions *= std::max(share, 1 - dropped);
  for (const auto count : growing_access_counts) access.*count *= share;
}

}  // namespace causes

namespace {

/// A fix is worth telling from this gain.
constexpr double least_kernel_gain = 1.08;

/// The model accounts for a kernel whose time is within this factor of its own.
constexpr double model_tolerance = 2;

/// Of several types, the roofline shows the one that takes longest.
void take_arithmetic(const KernelCounts& counts, Judgement& c) {
  double longest = 0;
  for (const auto& [precision, flops] : counts.flops()) {
    const double time = flops.value() / c.cost->rate_of(precision).value_or(FlopRate(1)).value();
    if (time <= longest) continue;
    longest = time;
    c.seen.flops = flops;
    c.seen.flop_rate = flops / *c.seen.time;
    c.seen.dtype = c.given.dtype.value_or(precision);
  }
}

double& gain_of(model::Finding& finding) {
  return std::visit(
      [](auto& seen) -> double& {
        if constexpr (std::is_same_v<decltype(seen), evidence::LowOccupancy&>) {
          return seen.gain;
        } else {
          return seen.at.gain;
        }
      },
      std::get<evidence::OfKernel>(finding.evidence));
}

/// Makes the fix that saves most, then the one that adds most to it, and so on: no time counts twice.
std::vector<model::Finding> counted_causes(const Judgement& c) {
  const KernelCost& cost = *c.cost;
  auto proposals = causes::apply<causes::KernelRule>(causes::CountedKernel{c, *c.seen.counts, cost});
  const Seconds modelled = cost.time(*c.seen.counts);
  if (!(modelled > Seconds(0))) return {};
  const double stretch = cost.working() / modelled;
  const bool accounted_for = stretch <= model_tolerance && c.traits.maker == Maker::nvidia && c.on_gpu();
  const Seconds floor = std::min(*c.time, c.expected->typical());
  const auto time_with = [&](KernelCounts counts, const causes::KernelProposal& fix) {
    fix.edit(counts);
    return std::clamp(*c.time - (modelled - cost.time(counts)) * stretch, floor, *c.time);
  };

  std::vector<model::Finding> findings;
  KernelCounts mended = *c.seen.counts;
  for (Seconds before = *c.time; !proposals.empty();) {
    const auto best = std::min_element(proposals.begin(), proposals.end(), [&](const auto& a, const auto& b) {
      return time_with(mended, a) < time_with(mended, b);
    });
    const Seconds after = time_with(mended, *best);
    if (before / after < least_kernel_gain) break;
    model::Finding& found = findings.emplace_back(best->finding);
    if (!accounted_for) found.odds = std::min(found.odds, Odds::very_likely);
    found.saving = before - after;
    gain_of(found) = before / after;
    const Seconds alone = time_with(*c.seen.counts, *best);
    found.pays_alone = *c.time / alone >= least_kernel_gain;
    if (*c.time - alone > *found.saving * 1.25) found.saving_alone = *c.time - alone;
    best->edit(mended);
    proposals.erase(best);
    before = after;
  }
  return findings;
}

/// Whether the counts have answered a guess from the time alone, one way or the other.
bool is_settled(const model::Finding& guess, const Judgement& c) {
  const KernelCounts& counts = *c.seen.counts;
  // Only what loads its input again and again can be a matrix product.
  if (guess.cause == Cause::tensor_cores_idle)
    return precision_of(c.seen).tensor || counts.requested(AccessKind::load) < counts.read * 4;
  // Few threads are enough where every SM has some, and keeps a part of itself busy.
  if (guess.cause == Cause::small_grid && c.cost->knows_units() && c.seen.grid >= c.cost->units()) {
    const auto [part, busy] = c.cost->busiest(counts);
    return part != Part::waiting && busy * model_tolerance > c.cost->working();
  }
  if (guess.cause == Cause::block_dispatch || guess.cause == Cause::write_allocate)
    return guess.odds < Odds::very_likely;
  // Its advice is to tile, which `no-reuse` gives where the loads call for it. A CPU may lack vectors too.
  if (guess.cause == Cause::slow_arithmetic) return c.on_gpu() && c.cost->knows_units();
  return c.cost->knows_units() && (guess.cause == Cause::uncoalesced || guess.cause == Cause::low_occupancy);
}

}  // namespace

void expect_counted(Judgement& c, const Expectation& traffic) {
  c.time = c.seen.time;
  c.cost = std::make_shared<const KernelCost>(*c.seen.counts, traffic, *c.time, c.device);
  // The roofline is that of the kernel as it was meant.
  KernelCounts meant = *c.seen.counts;
  if (has_stray_doubles(meant) && precision_of(c.given).type != DataType::fp64) narrow_doubles(meant);
  if (!c.seen.flops) take_arithmetic(meant, c);
  settle_arithmetic(c);
  const Precision precision = precision_of(c.seen);
  if (c.compute && c.compute->precision.tensor && !precision.tensor) c.compute.reset();
  c.expected = with_arithmetic(
      traffic,
      {c.seen.op, c.seen.bytes, c.compute ? c.seen.flops : std::nullopt, precision, c.seen.accumulate},
      c.seen.timing, c.device);

  const auto useful = c.given.flops ? std::nullopt : c.cost->useful_work(meant);
  TimeRange& work = c.expected->work;
  // The range of a kernel that its FLOPs bind already allows for some other instructions.
  if (!useful || useful->middle() <= work.middle() ||
      useful->high <= work.high * (c.expected->bound_by_arithmetic ? 1.5 : 1))
    return;
  c.expected->bound_by_arithmetic = true;
  c.expected->from_cache = false;
  c.expected->basis = Basis::estimated;
  c.expected->grounds = Grounds::instruction_rate;
  // The compiler merges some of the instructions that were counted.
  work = {std::max(work.low, std::min(useful->low, c.cost->working())), useful->high};
}

void add_counted_causes(Judgement& c) {
  if (!c.is(Outcome::headroom)) return;
  std::vector<model::Finding> counted =
      c.cost->knows_units() ? counted_causes(c) : std::vector<model::Finding>();
  const auto has = [&](Cause cause) {
    return std::any_of(counted.begin(), counted.end(),
                       [&](const auto& found) { return found.cause == cause; });
  };
  const bool regroups_threads = has(Cause::narrow_access) || has(Cause::low_occupancy);
  const bool explained = !counted.empty();
  const bool leaves_units_idle = c.seen.counts->threads < c.cost->units() * 512;
  for (model::Finding& guess : c.findings) {
    const bool goes_first = guess.cause == Cause::small_grid && leaves_units_idle;
    const bool same_fix = regroups_threads && !goes_first &&
                          (guess.cause == Cause::block_dispatch || guess.cause == Cause::small_grid);
    if (is_settled(guess, c) || same_fix || (explained && guess.odds < Odds::very_likely)) continue;
    counted.insert(goes_first ? counted.begin() : counted.end(), std::move(guess));
  }
  c.findings = std::move(counted);
}

}  // namespace headroom

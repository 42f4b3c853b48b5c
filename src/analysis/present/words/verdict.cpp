// A verdict's first line and advice, and the first line of several together.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/model/text.hpp"
#include "analysis/predict/ceiling.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

std::string subject(const Judgement& c) {
  if (c.seen.operation) return "operator";
  if (c.forecast) return "model";
  if (c.seen.assumed == Assumption::peer_copy) return "copy between two devices";
  return noun(c.seen.op == Op::d2d && !c.on_gpu() ? Op::copy : c.seen.op);
}

std::string with_article(const Judgement& c) { return (c.seen.op == Op::add ? "an " : "a ") + subject(c); }

/// The assumption that a verdict rests on, as a clause to go before its colon.
std::string condition(const Judgement& c) {
  if (is_collective(c.seen.op)) return link_condition(c);
  if (!c.seen.assumed) return c.forecast ? model_condition(c) : accumulator_condition(c);
  const DeviceSpec& spec = c.spec();
  switch (*c.seen.assumed) {
    case Assumption::sockets:
      return fmt::format(", if this machine has {} sockets", spec.sockets.value_or(1));
    case Assumption::faster_modules:
      return fmt::format(", if the memory is set to {}-{:.0f}", spec.memory_type,
                         spec.memory_clock->value() / 5e5);
    case Assumption::super_mode:
      return ", if it ran in a Super power mode";
    case Assumption::other_form:
      return fmt::format(", if this is the {}", spec.name);
    case Assumption::tensor_cores:
      return fmt::format(", if it ran on the tensor cores in {}", name_of(precision_of(c.seen).type));
    case Assumption::peer_copy:
      return ", if it crossed the link";
    case Assumption::this_machine:
      break;
  }
  return ", if it ran on this machine";
}

std::string figure(const Judgement& c) { return c.seen.rate ? to_text(*c.seen.rate) : to_text(*c.seen.time); }

std::string utilisation_summary(const Judgement& c) {
  const Utilisation& used = *c.seen.utilisation;
  const double memory = used.dram.value_or(used.memory.value_or(0));
  const double compute = used.compute.value_or(0);
  if (c.is(Outcome::at_limit)) {
    return compute > memory && !loads_fill_sms(used)
               ? fmt::format("this kernel keeps the SMs {} busy.", percent(compute))
               : fmt::format("this kernel uses {} of the memory's peak.", percent(memory));
  }
  if (loads_fill_sms(used)) {
    return fmt::format(
        "this kernel keeps its load units {} busy, which is neither arithmetic nor main memory's traffic.",
        percent(compute));
  }
  return fmt::format("this kernel uses {} of the memory's peak and {} of the SMs', so neither holds it back.",
                     percent(memory), percent(compute));
}

std::string at_limit_summary(const Judgement& c) {
  const bool slow_half = *c.time > c.expected->total().middle() * 1.05;
  const char* how = c.slowdown() > 1.03 ? "nearly as fast" : slow_half ? "about as fast" : "as fast";
  if (c.expected->bound_by_arithmetic) {
    return fmt::format("arithmetic sets this {}'s time, and {} is {} as it goes here.", subject(c),
                       to_text(*c.seen.flop_rate), how);
  }
  if (c.seen.op == Op::launch) {
    // An estimate of what blocks cost is too loose to blame them for a time that a bare launch can take.
    const bool by_blocks = !c.expected->mostly_fixed() && *c.time > c.expected->fixed.high * 2;
    return by_blocks ? fmt::format("for this grid, starting its blocks takes most of the {}.", figure(c))
                     : fmt::format("{} is a normal cost for a launch here.", figure(c));
  }
  return fmt::format("{} is {} as {} {}goes here.", figure(c), how, with_article(c),
                     c.expected->from_cache ? "in the cache " : "");
}

std::string headroom_summary(const Judgement& c) {
  if (c.arithmetic_unknown()) {
    return fmt::format("this kernel moves {}, where the memory allows {}.", figure(c),
                       to_text(c.expected_rates()));
  }
  if (c.seen.op == Op::launch || c.expected->mostly_fixed() || c.expected->bound_by_arithmetic) {
    return fmt::format("this {} took {}, where {} is normal.", subject(c), to_text(*c.time),
                       to_text(c.expected->total()));
  }
  return fmt::format("this {} runs at {}, where {} is attainable.", subject(c), figure(c),
                     to_text(c.expected_rates()));
}

std::string above_peak_summary(const Judgement& c) {
  if (c.excess_of == Excess::fixed_cost)
    return fmt::format("no {} takes only {}{}.", subject(c), to_text(*c.seen.time),
                       c.seen.grid && c.seen.op == Op::launch ? " with this grid" : "");
  if (c.excess_of == Excess::arithmetic) {
    return fmt::format("{} is more arithmetic than this device can do.", to_text(*c.seen.flop_rate));
  }
  return fmt::format("{} is more than {} can carry, so it measured something else.", figure(c),
                     c.transfer() && !on_host_dram(c.spec()) ? "the link" : "main memory");
}

/// For a question with no figure in it.
std::string what_to_expect(const Judgement& c) {
  if (c.expected) return fmt::format("this {} should take {}.", subject(c), to_text(c.expected->total()));
  const auto ceiling = ceiling_of(c.seen.op, c.device);
  return fmt::format(
      "the peak for {} here is {}{}.", with_article(c), to_text(c.peak->rate),
      ceiling ? fmt::format(", and {} is attainable", to_text(RateRange{ceiling->low, ceiling->high})) : "");
}

bool asks_what_to_expect(const Judgement& c) {
  return !c.seen.time && !c.seen.rate && !c.seen.flop_rate && !c.seen.utilisation &&
         c.excess_of == Excess::none && (c.expected || c.peak);
}

std::string unknown_summary(const Judgement& c) {
  if (asks_what_to_expect(c)) return what_to_expect(c);
  if (c.excess_of == Excess::capacity) {
    return fmt::format("this {} needs {} of memory, and the device has {}.", subject(c),
                       to_text(*c.footprint()), binary_text(*c.spec().memory_size));
  }
  if (const auto tensor = c.tensor_peak_needed()) {
    const FlopRate rate = *c.seen.flop_rate;
    return fmt::format("{} needs the tensor cores, and would be {} of their {} peak.", to_text(rate),
                       percent(rate / tensor->rate), name_of(tensor->precision.type));
  }
  if (c.peak && c.seen.rate && *c.seen.rate > c.peak->rate) {
    return fmt::format("this {} runs at {}, so its {} is not the one assumed.", subject(c), figure(c),
                       c.needs_faster_mode() ? "power mode" : "link");
  }
  if (c.outruns_busy_ceiling()) {
    return fmt::format("{} is more than this device reached, but it was measured beside other work.",
                       figure(c));
  }
  if (c.outruns_tuned_kernel()) {
    return fmt::format("{} is far more than Headroom's tuned kernel reaches, so the bytes are in doubt.",
                       figure(c));
  }
  if (c.compute && c.seen.flop_rate && !c.seen.bytes && *c.seen.flop_rate <= c.compute->rate) {
    const FlopRate rate = *c.seen.flop_rate;
    return fmt::format("{} is {} of the peak, so it is slow unless memory sets its time.", to_text(rate),
                       percent(rate / c.compute->rate));
  }
  return fmt::format("too little is known to judge this {}.", subject(c));
}

const char* word_of(const Judgement& c) {
  switch (c.outcome) {
    case Outcome::at_limit:
      return "At the limit";
    case Outcome::headroom:
      if (c.product && !c.seen.shape) return "Can be faster, unless it is small or thin";
      return c.arithmetic_unknown() ? "Can be faster, unless arithmetic sets its time" : "Can be faster";
    case Outcome::latency_bound:
      return "Latency-bound";
    case Outcome::above_peak:
      return c.excess_of == Excess::fixed_cost ? "Too fast to be true" : "Above the peak";
    case Outcome::unknown:
      break;
  }
  if (c.forecast && !c.time && !c.forecast->fits()) return "Does not fit";
  if (asks_what_to_expect(c)) return "No time was given";
  return c.seen.flops && c.compute && !c.product && !c.seen.bytes && c.excess_of == Excess::none
             ? "Unknown without its bytes"
             : "Unknown";
}

std::string reason_of(const Judgement& c) {
  if (std::string of_link = link_reason(c); !of_link.empty()) return of_link;
  if (c.forecast) return model_reason(c);
  if (std::string counted = c.cost ? counted_reason(c) : ""; !counted.empty()) return counted;
  if (c.seen.operation && !c.mended && !c.is(Outcome::unknown)) return operator_reason(c);
  if (std::string of_product = product_reason(c); !of_product.empty()) return of_product;
  const bool by_shares = c.seen.utilisation && (c.seen.utilisation->compute || !c.expected || !c.time);
  switch (c.outcome) {
    case Outcome::at_limit:
      return by_shares ? utilisation_summary(c) : at_limit_summary(c);
    case Outcome::headroom:
      return by_shares ? utilisation_summary(c) : headroom_summary(c);
    case Outcome::latency_bound:
      return fmt::format("this {} is too small to measure bandwidth; fixed cost sets its time.", subject(c));
    case Outcome::above_peak:
      return above_peak_summary(c);
    case Outcome::unknown:
      break;
  }
  return unknown_summary(c);
}

bool on_the_edge_of_health(const Judgement& c) {
  const auto healthy = [](Outcome outcome) {
    return outcome == Outcome::at_limit || outcome == Outcome::latency_bound;
  };
  if (!c.across || !c.expected || !c.time || c.seen.utilisation) return false;
  return (c.is(Outcome::headroom) && healthy(*c.across)) ||
         (healthy(c.outcome) && c.across == Outcome::headroom);
}

std::string summary_of(const Judgement& c) {
  // Both sides of this threshold get the same sentence, since a few percent must not change the story.
  if (on_the_edge_of_health(c)) {
    const bool by_rate = c.seen.rate && !c.expected->mostly_fixed() && !c.expected->bound_by_arithmetic;
    std::string gap = c.forecast ? borderline_model(c) : borderline_product(c);
    if (gap.empty()) {
      gap = by_rate
                ? fmt::format("{} is a little under the {}", figure(c), to_text(c.expected_rates()))
                : fmt::format("{} is a little over the {}", to_text(*c.time), to_text(c.expected->total()));
    }
    return fmt::format(
        "Borderline{}: {} expected of this {}. That may be all that it gives here, or it may gain up to {}.",
        condition(c), gap, subject(c), times_text(*c.time / c.expected->total().low));
  }
  const std::string summary = fmt::format("{}{}: {}", word_of(c), condition(c), reason_of(c));
  if (!c.across) return summary;
  constexpr std::array<const char*, 5> readings = {"at the limit", "slow", "latency-bound", "impossible",
                                                   "in doubt"};
  return fmt::format("{} It is borderline: a few percent away, it would be {}.", summary,
                     readings.at(static_cast<std::size_t>(*c.across)));
}

/// An estimate is a range, so a number in its lower part may still have something to gain.
std::string advice_within_range(const Judgement& c, const Reader& reader) {
  if (!c.expected || !c.time || !c.seen.rate || c.seen.utilisation || c.expected->bound_by_arithmetic)
    return "";
  const double gain = *c.time / c.expected->total().low;
  if (c.expected->basis != Basis::estimated || gain < notable_gain) return "";
  // A borderline summary has given the top already.
  const std::string top = on_the_edge_of_health(c)
                              ? ""
                              : fmt::format(" Its top, {}, would be {} as fast.",
                                            to_text(c.expected_rates().high), times_text(gain));
  return fmt::format(
      "What is attainable here is an estimate, which {} on the device settles.{}{}",
      reader.where_headroom_runs("`headroom measure`", "a tuned benchmark"), top,
      c.users_code() && c.on_gpu() ? " The fastest kernels load and store 16 bytes a thread." : "");
}

/// What is left when tuning gains nothing, or nothing for certain.
std::string advice_at_limit(const Judgement& c, bool may_gain) {
  const bool by_arithmetic = (c.expected && c.expected->bound_by_arithmetic) ||
                             (c.seen.utilisation && c.seen.utilisation->compute > c.seen.utilisation->dram);
  if (by_arithmetic) return "Only less arithmetic, or a cheaper type of number, can make it much faster.";
  // A kernel that only resembles a copy may already work in place.
  switch (c.seen.op == Op::copy && c.seen.timed_by_headroom && c.users_code() ? Op::kernel : c.seen.op) {
    case Op::launch:
      if (!c.expected->mostly_fixed() || !c.on_gpu()) return "";
      return fmt::format("{} To pay it less often, fuse kernels or replay them as a graph.",
                         !c.traits.embedded
                             ? "The host's CPU, the driver and the link set the cost of a launch, far more "
                               "than the GPU does."
                             : "A launch is mostly the driver's work on the CPU, and a Jetson's CPU takes "
                               "longer over it than a desktop's, which needs about 10 us.");
    case Op::memset:
    case Op::fill:
      return "The real gain lies in not clearing it: let the next step write every element, clear only the "
             "part that was used, or use a narrower type.";
    case Op::h2d:
    case Op::d2h:
      return on_host_dram(c.spec()) ? ""
                                    : "To spend less time on it, keep the data on the device, send a "
                                      "narrower type, or overlap the copy with kernels.";
    case Op::copy:
    case Op::d2d:
      return "The real gain lies in not copying: swap pointers, or work in place.";
    default:
      if (may_gain) return "";
      return "Only moving fewer bytes can make it much faster: fuse passes over the data, or use a narrower "
             "type.";
  }
}

std::string advice_of(const Judgement& c, const Reader& reader) {
  if (is_collective(c.seen.op)) return link_advice(c);
  if (c.forecast) return model_advice(c);
  if (std::string counted = c.cost ? counted_advice(c) : ""; !counted.empty()) return counted;
  if (c.product) return c.is(Outcome::at_limit) && c.expected && c.time ? product_advice(c) : "";
  const auto cache = last_level_cache(c.spec());
  if (c.is(Outcome::latency_bound) && !c.transfer() && cache) {
    return fmt::format("To measure bandwidth, use arrays of at least {} (four times L{}).",
                       binary_text(*cache * 4), c.spec().caches.back().level);
  }
  if (!c.is(Outcome::at_limit) && !(c.is(Outcome::headroom) && on_the_edge_of_health(c))) return "";
  const std::string within = advice_within_range(c, reader);
  const std::string beyond = advice_at_limit(c, !within.empty());
  return within.empty() || beyond.empty() ? within + beyond : within + " " + beyond;
}

std::string device_summary(const DeviceSpec& spec) {
  const std::string name = spec.name.empty() ? "This device" : spec.name;
  if (!spec.peak) return name + ": the peak of its memory is not known.";
  return fmt::format("{}: its memory's peak is {}{}.", name, to_text(*spec.peak),
                     spec.peak_source.empty() ? "" : ", from " + spec.peak_source);
}

}  // namespace

Verdict worded(const Judgement& c, Toolkit toolkit) {
  Verdict verdict;
  verdict.op = c.seen.assumed == Assumption::peer_copy ? Op::d2d : c.seen.op;
  verdict.borderline = c.across.has_value();
  verdict.outcome = c.outcome;
  verdict.label = c.seen.label;
  verdict.device = c.spec().name;
  verdict.size = c.seen.size;
  verdict.bytes = c.seen.bytes;
  verdict.time = c.seen.time;
  verdict.rate = c.seen.rate;
  verdict.flops = c.seen.flops;
  verdict.flop_rate = c.seen.flop_rate;
  verdict.host_memory = c.seen.host_memory;
  verdict.threads = c.seen.threads;
  if (c.peak) verdict.peak = c.peak->rate;
  if (c.peak && c.seen.bytes) verdict.floor = *c.seen.bytes / c.peak->rate;
  if (c.compute) {
    verdict.peak_flops = c.compute->rate;
    verdict.dtype = name_of(c.compute->precision);
  }
  verdict.expected = c.expected_at_size();
  // The cache may serve a product, and main memory then sets it no floor.
  if (c.product && verdict.expected && verdict.floor > verdict.expected->low) verdict.floor.reset();
  if (c.forecast) {
    verdict.model = c.forecast->step.model.name + " " + c.forecast->step.weights->name;
    if (c.time) verdict.tokens_per_second = 1 / c.time->value();
    if (c.forecast->memory.usable) verdict.fits = c.forecast->fits();
    if (verdict.expected && verdict.floor > verdict.expected->low) verdict.floor.reset();
  }
  verdict.share_of_ceiling = c.share_of_ceiling();
  verdict.most_gain = c.most_gain();
  verdict.summary = summary_of(c);
  if (is_collective(c.seen.op)) {
    verdict.gpus = c.seen.gpus;
    if (c.seen.rate) verdict.algorithm_rate = *c.seen.rate / size_factor(c.seen);
    if (verdict.floor) verdict.floor = *c.seen.bytes / c.path->most;
  }
  verdict.steps = is_collective(c.seen.op) ? link_steps(c, verdict) : steps_of(c, verdict);
  const Reader reader(c.device, c.seen.op, toolkit);
  for (const model::Finding& found : c.findings) verdict.findings.push_back(worded(found, reader));
  verdict.advice = advice_of(c, reader);
  return verdict;
}

Verdict worded(const Judgement& c) {
  return worded(c, c.cost && starts_with(c.device.id, "opencl") ? Toolkit::opencl : Toolkit::unknown);
}

void add_worded(const SeriesJudgement& series, const DeviceProfile& device, Answer& answer) {
  for (const Judgement& member : series.members)
    answer.verdicts.emplace_back(worded(member)).device_index = static_cast<int>(answer.devices.size());
  for (const Finding& finding : worded(series.findings, device)) answer.findings.push_back(finding);
  answer.devices.push_back(device);
}

std::string summarise(const Answer& answer) {
  std::vector<std::string> parts;
  if (answer.verdicts.empty()) {
    for (const DeviceProfile& device : answer.devices)
      parts.push_back(device.state.connections.empty() ? device_summary(device.spec)
                                                       : topology_summary(device));
    return join(parts, " ");
  }
  if (answer.verdicts.size() == 1) return answer.verdicts[0].summary;
  const char* what = answer.kernels.empty() ? "figures" : "kernels";
  struct Phrase {
    Outcome outcome;
    const char* one;
    const char* several;
  };
  for (const Phrase& phrase : {Phrase{Outcome::headroom, "has headroom", "have headroom"},
                               {Outcome::above_peak, "is above the peak", "are above the peak"},
                               {Outcome::at_limit, "is at the limit", "are at the limit"},
                               {Outcome::latency_bound, "is latency-bound", "are latency-bound"},
                               {Outcome::unknown, "cannot be judged", "cannot be judged"}}) {
    const auto count =
        std::count_if(answer.verdicts.begin(), answer.verdicts.end(),
                      [&](const Verdict& verdict) { return verdict.outcome == phrase.outcome; });
    if (static_cast<std::size_t>(count) == answer.verdicts.size()) {
      if (phrase.outcome == Outcome::unknown)
        return fmt::format("None of the {} {} can be judged.", count, what);
      return fmt::format("{} {} {}.", count == 2 ? "Both" : fmt::format("All {}", count), what,
                         phrase.several);
    }
    if (count > 0) parts.push_back(fmt::format("{} {}", count, count == 1 ? phrase.one : phrase.several));
  }
  const std::string last = parts.back();
  parts.pop_back();
  return fmt::format("Of {} {}, {} and {}.", answer.verdicts.size(), what, join(parts, ", "), last);
}

}  // namespace headroom

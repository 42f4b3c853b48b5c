#include "analysis/judge/program/steps.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "analysis/judge/program/ranges.hpp"
#include "analysis/judge/thresholds.hpp"
#include "analysis/model/statistics.hpp"
#include "analysis/model/text.hpp"

namespace headroom::program {
namespace {

using StepList = std::vector<TracedStep>;

/// Adds each step's work and time, and drops those that queued none.
StepList measured(const Timeline& trace, StepList steps) {
  if (steps.empty()) return steps;
  std::vector<Nanos> done(steps.size());
  Nanos first_start = std::numeric_limits<Nanos>::max();
  Nanos before = steps.front().start;
  for (const TracedWork& work : trace.work) {
    const Nanos queued = work.call == no_index ? -1 : trace.calls[work.call].start;
    const auto step = std::partition_point(steps.begin(), steps.end(),
                                           [&](const TracedStep& one) { return one.end <= queued; });
    if (step == steps.end()) continue;
    if (queued < step->start) {
      if (work.start < first_start) before = std::max(before, work.end);
      continue;
    }
    first_start = std::min(first_start, work.start);
    ++step->work;
    step->last_work = static_cast<std::uint32_t>(&work - trace.work.data());
    if (trace.operator_of(work) != no_index) ++step->described;
    step->working += work.duration();
    Nanos& end = done[static_cast<std::size_t>(step - steps.begin())];
    end = std::max(end, work.end);
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Nanos end = std::max({before, done[index], steps[index].end});
    steps[index].time = end - std::exchange(before, end);
  }
  steps.erase(std::remove_if(steps.begin(), steps.end(), [](const TracedStep& one) { return one.work == 0; }),
              steps.end());
  return steps;
}

/// Steps that we infer must account for most of what the device did.
bool cover_the_work(const Timeline& trace, const StepList& steps) {
  Nanos lead = 0;
  for (const TracedStep& step : steps) lead += 2 * step.working;
  // A whole process may well spend more on tuning and on loading.
  for (const TracedWork& work : trace.work) lead -= work.duration() / (trace.is_own() ? 2 : 1);
  return steps.size() > 1 && lead >= 0;
}

StepList marked_steps(const Timeline& trace) {
  StepList steps;
  for (const StepMark& mark : trace.steps) {
    if (steps.empty() || mark.start >= steps.back().end) steps.push_back({mark.start, mark.end});
  }
  return measured(trace, std::move(steps));
}

bool names_a_step(const std::string& name) {
  const std::string text = lower(name);
  return contains(text, "step") || contains(text, "iter") || contains(text, "dataloader");
}

/// From one annotation's start to the next one's. Of several such names the rarest is the outermost.
StepList annotated_steps(const Timeline& trace, std::string& name) {
  std::vector<std::string> general;
  for (const std::string& one : trace.range_names)
    general.push_back(names_a_step(one) ? without_numbers(one) : "");
  std::map<std::pair<std::string, std::uint32_t>, StepList> by_name;
  for (const TracedSpan& span : trace.spans) {
    if (span.kind != SpanKind::range || general[span.name].empty()) continue;
    StepList& list = by_name[{general[span.name], span.thread}];
    if (list.empty() || span.start >= list.back().end) list.push_back({span.start, span.end});
  }
  StepList best;
  for (auto& [key, list] : by_name) {
    if (list.size() < 2 || (!best.empty() && list.size() >= best.size())) continue;
    for (std::size_t index = 1; index < list.size(); ++index) list[index - 1].end = list[index].start;
    StepList steps = measured(trace, list);
    if (!cover_the_work(trace, steps)) continue;
    best = std::move(steps);
    name = key.first;
  }
  return best;
}

/// The launches into the busiest queue, each with a number that is the same for like ones.
struct Launches {
  std::vector<std::uint32_t> calls;
  std::vector<std::uint32_t> keys;
  std::size_t kinds = 0;
};

// Shapes may change from step to step, so launches are known by name. A source holds its module's name, which
// tells a model's layers from its steps. Without a framework, another grid is another part of the program.
Launches launches_of(const Timeline& trace) {
  std::vector<std::size_t> load(trace.queues.size() + 1);
  for (const TracedWork& work : trace.work) ++load[std::min<std::size_t>(work.queue, trace.queues.size())];
  const auto busiest = static_cast<std::size_t>(std::max_element(load.begin(), load.end()) - load.begin());
  std::map<std::string, std::uint64_t> names;
  std::vector<std::uint64_t> name_of_type;
  for (const WorkType& type : trace.work_types)
    name_of_type.push_back(names.try_emplace(type.name, names.size()).first->second);

  Launches found;
  std::unordered_map<std::uint64_t, std::uint32_t> keys;
  for (const TracedWork& work : trace.work) {
    if (work.queue != busiest || work.call == no_index) continue;
    if (!found.calls.empty() && work.call <= found.calls.back()) continue;
    const std::uint32_t detail = !trace.is_own() ? trace.calls[work.call].source
                                 : trace.facts.framework == Framework::pytorch
                                     ? 0
                                     : static_cast<std::uint32_t>(work.amount);
    const bool in_graph = trace.is_own() && trace.type_of(trace.calls[work.call]).kind == CallKind::graph;
    const std::uint64_t key = name_of_type[work.type] << 32U | (in_graph ? no_index : detail);
    found.calls.push_back(work.call);
    found.keys.push_back(keys.try_emplace(key, static_cast<std::uint32_t>(keys.size())).first->second);
  }
  found.kinds = keys.size();
  return found;
}

/// One pass through a model repeats too, layer by layer, between an embedding and a head. A step deals with
/// the host, or has layers of its own, or is all that there is.
bool is_more_than_a_layer(const Timeline& trace, const Launches& launches, std::size_t from,
                          std::size_t period) {
  constexpr std::size_t fewest_layers = 12;
  std::map<std::uint32_t, std::size_t> counts;
  for (std::size_t at = from; at < from + period; ++at) ++counts[launches.keys[at]];
  std::size_t layered = 0;
  for (const auto& entry : counts) layered += entry.second >= fewest_layers ? 1 : 0;
  if (counts.size() == launches.kinds || layered >= 2) return true;
  for (std::uint32_t index = launches.calls[from]; index < launches.calls[from + period]; ++index) {
    const Call& call = trace.calls[index];
    if (trace.type_of(call).kind == CallKind::wait) return true;
    if (call.work != no_index && trace.type_of(trace.work[call.work]).host_memory) return true;
  }
  // Set-up comes only before a loop; a model's head comes after its layers.
  return counts.count(launches.keys.back()) != 0 &&
         counts.count(launches.keys[launches.keys.size() - 2]) != 0 && trace.operators.empty();
}

/// The steps in which the launch at each of `places` comes once; none if the rest do not repeat with it.
StepList steps_around(const Timeline& trace, const Launches& launches, const std::vector<std::size_t>& places,
                      std::size_t period) {
  const std::vector<std::uint32_t>& keys = launches.keys;
  std::size_t alike = 0;
  for (std::size_t at = period; at < keys.size(); ++at) alike += keys[at] == keys[at - period] ? 1 : 0;
  if (alike * 5 < (keys.size() - period) * 3) return {};
  const std::size_t middle = places[(places.size() - 1) / 2];
  if (middle + period >= keys.size()) return {};
  if (!trace.is_own() && !is_more_than_a_layer(trace, launches, middle, period)) return {};

  std::size_t lead = 0;
  while (lead < places[0] && lead + 1 < places[1] - places[0] &&
         keys[places[0] - lead - 1] == keys[places[1] - lead - 1])
    ++lead;
  // The host's pause before a step's first launch belongs to that step.
  const auto border = [&](std::size_t at) {
    return at == 0 ? trace.calls[launches.calls[0]].start : trace.calls[launches.calls[at - 1]].start + 1;
  };
  StepList steps;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const std::size_t next = index + 1 < places.size() ? places[index + 1] : places[index] + period;
    steps.push_back({border(places[index] - lead), border(std::min(next - lead, keys.size()))});
  }
  return measured(trace, std::move(steps));
}

/// The rarest launch that comes at even intervals through most of the trace comes once a step.
StepList repeated_steps(const Timeline& trace, const Launches& launches,
                        std::size_t longest_period = std::numeric_limits<std::size_t>::max()) {
  constexpr std::size_t most_tries = 24;
  const std::size_t count = launches.keys.size();
  std::vector<std::vector<std::size_t>> places(launches.kinds);
  for (std::size_t at = 0; at < count; ++at) places[launches.keys[at]].push_back(at);
  std::stable_sort(places.begin(), places.end(),
                   [](const auto& a, const auto& b) { return a.size() < b.size(); });
  std::set<std::size_t> tried;
  for (const std::vector<std::size_t>& of_one : places) {
    if (of_one.size() < 2 || tried.size() == most_tries) continue;
    std::vector<std::size_t> apart;
    for (std::size_t at = 1; at < of_one.size(); ++at) apart.push_back(of_one[at] - of_one[at - 1]);
    std::sort(apart.begin(), apart.end());
    const std::size_t period = apart[(apart.size() - 1) / 2];
    const bool even =
        apart[apart.size() / 4] * 5 >= period * 4 && apart[(apart.size() - 1) * 3 / 4] * 4 <= period * 5;
    if (!even || period > longest_period || period * of_one.size() * 2 < count || period * 19 > count * 10 ||
        !tried.insert(period).second)
      continue;
    if (StepList steps = steps_around(trace, launches, of_one, period); cover_the_work(trace, steps))
      return steps;
  }
  return {};
}

Launches part_of(const Launches& all, std::size_t first, std::size_t end) {
  const auto part = [&](const std::vector<std::uint32_t>& list) {
    return std::vector(list.begin() + static_cast<std::ptrdiff_t>(first),
                       list.begin() + static_cast<std::ptrdiff_t>(end));
  };
  return {part(all.calls), part(all.keys), all.kinds};
}

/// Set-up ends with the last launch of the first half that never comes in the second.
Launches after_set_up(const Timeline& /*trace*/, const Launches& all) {
  std::size_t first = all.keys.size() / 2;
  std::vector<bool> recurs(all.kinds);
  for (std::size_t at = first; at < all.keys.size(); ++at) recurs[all.keys[at]] = true;
  while (first > 0 && recurs[all.keys[first - 1]]) --first;
  return part_of(all, first, all.keys.size());
}

/// Where tuning makes most of the launches, the loop lies between the first and the last of the costliest.
Launches around_costliest(const Timeline& trace, const Launches& all) {
  if (all.keys.empty()) return all;
  std::vector<Nanos> by_call(trace.calls.size());
  for (const TracedWork& work : trace.work) {
    if (work.call != no_index) by_call[work.call] += work.duration();
  }
  std::vector<Nanos> by_key(all.kinds);
  for (std::size_t at = 0; at < all.keys.size(); ++at) by_key[all.keys[at]] += by_call[all.calls[at]];
  const auto costliest =
      static_cast<std::uint32_t>(std::max_element(by_key.begin(), by_key.end()) - by_key.begin());
  return part_of(
      all,
      static_cast<std::size_t>(std::find(all.keys.begin(), all.keys.end(), costliest) - all.keys.begin()),
      static_cast<std::size_t>(all.keys.rend() - std::find(all.keys.rbegin(), all.keys.rend(), costliest)));
}

/// Logging or validation every few steps repeats too, but a step has one update of the optimiser.
std::size_t longest_step(const Timeline& trace, const Launches& launches) {
  std::vector<double> apart;
  const TracedOperator* last = nullptr;
  const auto launches_before = [&](const TracedOperator& op) {
    return std::lower_bound(launches.calls.begin(), launches.calls.end(), trace.first_call_from(op.start));
  };
  for (const TracedOperator& op : trace.operators) {
    if (!starts_with(trace.type_of(op).name, "Optimizer.step#") || (last != nullptr && last->type != op.type))
      continue;
    if (last != nullptr) apart.push_back(static_cast<double>(launches_before(op) - launches_before(*last)));
    last = &op;
  }
  // Two optimisers of one class take turns in a GAN's step.
  return apart.empty() ? launches.keys.size() : static_cast<std::size_t>(median(apart) * 4);
}

/// The longest run of the steps that serve best, from its first to its end.
std::pair<std::size_t, std::size_t> fittest_run(const StepList& all, bool with_operators) {
  const auto fitness = [&](const TracedStep& step) {
    if (&step == all.data()) return -1;  // It warms up.
    return (with_operators && step.described * 10 >= step.work * 7 ? 2 : 0) + (step.disturbed ? 0 : 1);
  };
  std::tuple<int, std::size_t, std::size_t> best = {-2, 0, 0};
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && fitness(all[end]) == fitness(all[first])) ++end;
    best = std::max(best, {fitness(all[first]), end - first, first});
  }
  return {std::get<2>(best), std::get<2>(best) + std::get<1>(best)};
}

/// Without the wait with which the profiler stops, and the time before the first operator.
TracedStep whole_trace(const Timeline& trace) {
  TracedStep step = {trace.work.front().start, trace.work.front().start, 0, trace.work.size()};
  if (!trace.calls.empty()) step.start = step.end = trace.calls.front().start;
  if (!trace.operators.empty()) step.start = std::min(step.start, trace.operators.front().start);
  for (const Call& call : trace.calls) {
    if (call.work != no_index) step.end = std::max(step.end, call.end + 1);
  }
  for (const TracedWork& work : trace.work) step.time = std::max(step.time, work.end - step.start);
  return step;
}

/// Leaves out warming up, steps that the trace cuts, and a rare odd one. Where steps are often uneven, as
/// behind a loader that stalls, their mean is the truth, and all stay.
void choose_steady(Steps& steps, std::size_t first, std::size_t end) {
  constexpr double even_factor = 1.15;
  constexpr std::size_t most_steps = 32;
  constexpr std::size_t enough_work = 50'000;
  const StepList& all = steps.all;
  std::vector<double> amounts;
  for (const TracedStep& step : all) amounts.push_back(static_cast<double>(step.work));
  const double usual_work = median(amounts);
  const auto cut = [&](std::size_t index) { return amounts[index] < usual_work * 0.9; };
  if (end > first + 1 && (steps.grounds == StepGrounds::ranges || cut(end - 1))) --end;
  if (end > first + 1 && cut(first)) ++first;

  std::vector<double> times;
  for (std::size_t index = std::min(first + 1, end - 1); index < end; ++index)
    times.push_back(static_cast<double>(all[index].time));
  const double usual = median(times);
  const auto odd = [&](const TracedStep& step) {
    const auto time = static_cast<double>(step.time);
    return time > usual * even_factor || time * even_factor < usual;
  };
  if (end - first > 1 && odd(all[first])) ++first;
  const auto at = [&](std::size_t index) { return all.begin() + static_cast<std::ptrdiff_t>(index); };
  const auto odd_ones = static_cast<std::size_t>(std::count_if(at(first), at(end), odd));
  const bool rare = end - first > 2 && odd_ones <= std::max<std::size_t>(1, (end - first) / 20);
  for (std::size_t from = first, index = first; index <= end; ++index) {
    if (index < end && !(rare && odd(all[index]))) continue;
    if (index - from >= steps.steady_count)
      std::tie(steps.first_steady, steps.steady_count) = std::pair(from, index - from);
    from = index + 1;
  }
  const auto enough = enough_work / std::max<std::size_t>(1, all[steps.first_steady].work);
  const std::size_t kept = std::min({steps.steady_count, most_steps, enough + 1});
  steps.first_steady += (steps.steady_count - kept) / 2;
  steps.steady_count = kept;
}

void find_steady_parts(const Timeline& trace, Steps& steps) {
  steps.drives.resize(trace.threads.size());
  for (const Call& call : trace.calls) {
    if (call.work != no_index) steps.drives[call.thread] = true;
  }
  steps.first_call = trace.first_call_from(steps.steady_start());
  steps.end_call = trace.first_call_from(steps.steady_end());
  while (steps.first_call < steps.end_call && !steps.drives[trace.calls[steps.first_call].thread])
    ++steps.first_call;
  steps.last_call_end = steps.steady_start();
  for (std::uint32_t index = steps.first_call; index < steps.end_call; ++index) {
    const Call& call = trace.calls[index];
    if (steps.drives[call.thread]) steps.last_call_end = std::max(steps.last_call_end, call.end);
  }
  for (std::uint32_t index = 0; index < trace.work.size(); ++index) {
    if (steps.grounds != StepGrounds::whole && !steps.holds_call(trace.work[index].call)) continue;
    if (steps.end_work == 0) steps.first_work = index;
    steps.end_work = index + 1;
  }
}

}  // namespace

Steps find_loop(const Timeline& trace, bool with_operators) {
  Steps steps;
  const Launches all = launches_of(trace);
  double most_working = 0;
  for (const auto part : {after_set_up, around_costliest}) {
    const Launches launches = part(trace, all);
    StepList found = repeated_steps(trace, launches, longest_step(trace, launches));
    if (found.size() <= (trace.operators.empty() ? fewest_repeats : 1)) continue;
    // Tuning repeats too, and one of its odd steps may hold the real loop. Most of the work must be typical.
    std::vector<double> each;
    for (const TracedStep& step : found) each.push_back(static_cast<double>(step.working));
    const double working = median(each) * static_cast<double>(found.size());
    if (working <= most_working * 1.25 || working * 2 < std::accumulate(each.begin(), each.end(), 0.0))
      continue;
    most_working = working;
    steps.all = std::move(found);
  }
  if (steps.all.empty()) return steps;
  steps.grounds = StepGrounds::repetition;
  for (const TracedSpan& span : trace.spans) {
    if (span.kind != SpanKind::learning) continue;
    for (TracedStep& step : steps.all)
      step.disturbed = step.disturbed || (step.start < span.end && span.start < step.end);
  }
  const auto [first, end] = fittest_run(steps.all, with_operators);
  choose_steady(steps, first, end);
  find_steady_parts(trace, steps);
  return steps;
}

Steps find_steps(const Timeline& trace) {
  Steps steps;
  if (trace.is_own()) return trace.was_learned() ? find_loop(trace, true) : steps;
  const Profiler profiler = trace.facts.recording.profiler;
  const auto take = [&](StepGrounds grounds, StepList list) {
    if (!list.empty()) steps.grounds = grounds;
    steps.all = std::move(list);
  };
  take(StepGrounds::marks, marked_steps(trace));
  if (!steps.found()) take(StepGrounds::ranges, annotated_steps(trace, steps.range));
  if (!steps.found()) take(StepGrounds::repetition, repeated_steps(trace, launches_of(trace)));
  if (!steps.found() && profiler == Profiler::pytorch) take(StepGrounds::whole, {whole_trace(trace)});
  if (!steps.found()) return steps;
  choose_steady(steps, 0, steps.all.size());
  find_steady_parts(trace, steps);
  return steps;
}

}  // namespace headroom::program

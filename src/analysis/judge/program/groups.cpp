#include "analysis/judge/program/groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/judge/judge.hpp"
#include "analysis/judge/program/collectives.hpp"
#include "analysis/judge/program/kernel_names.hpp"
#include "analysis/judge/program/ranges.hpp"
#include "analysis/judge/program/sampled_kernels.hpp"
#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/statistics.hpp"
#include "analysis/model/text.hpp"
#include "analysis/model/workload.hpp"
#include "analysis/predict/operators/operators.hpp"

namespace headroom::program {
namespace {

/// A model's step has hundreds of operators and shapes, and each deserves a verdict.
std::size_t most_groups(const Timeline& trace) { return trace.is_own() && !trace.was_learned() ? 100 : 2000; }

/// A type with more sizes than this is grouped by powers of two.
constexpr std::size_t most_exact_sizes = 16;

/// A group's totals, with an even sample of its times.
struct Tally {
  std::uint32_t type = 0;
  double amount = 0;
  double count = 0;
  Nanos total = 0;
  Nanos weight = 0;
  std::uint32_t call = no_index;
  std::uint32_t range = 0;
  bool one_size = true;
  std::vector<double> times;
  std::size_t stride = 1;

  void add(const TracedWork& work) {
    constexpr std::size_t most_samples = 512;
    if (static_cast<std::size_t>(count) % stride == 0) times.push_back(static_cast<double>(work.duration()));
    if (times.size() == most_samples) {
      for (std::size_t index = 0; index < most_samples / 2; ++index)
        times[index] = times[index * 2 + index % 2];
      times.resize(most_samples / 2);
      stride = stride * 2 + 1;  // Odd, so that it does not fall in step with a loop of two.
    }
    count += 1;
    total += work.duration();
    amount += static_cast<double>(work.amount);
  }
};

/// The first type that is the same to a reader: one device used by two processes has a type in each.
std::vector<std::uint32_t> merged_types(const Timeline& trace) {
  std::map<std::tuple<WorkKind, std::string, std::uint32_t, std::optional<MemoryKind>, Api, std::string>,
           std::uint32_t>
      first;
  std::vector<std::uint32_t> merged;
  for (const WorkType& type : trace.work_types) {
    const TracedDevice& device = trace.facts.devices[type.device];
    const auto key =
        std::tuple(type.kind, type.name, type.block, type.host_memory, device.api, device.name + device.uuid);
    merged.push_back(first.try_emplace(key, static_cast<std::uint32_t>(merged.size())).first->second);
  }
  return merged;
}

std::vector<Tally> tally(const Timeline& trace, const Operators& operators, const Steps& steps,
                         const Ranges& ranges) {
  const std::vector<std::uint32_t> merged = merged_types(trace);
  std::vector<std::set<std::uint64_t>> sizes(merged.size());
  for (const TracedWork& work : trace.work) {
    auto& seen = sizes[merged[work.type]];
    if (seen.size() <= most_exact_sizes) seen.insert(std::uint64_t{work.amount});
  }
  std::vector<std::map<std::pair<std::uint64_t, std::uint32_t>, Tally>> by_type(merged.size());
  for (std::size_t index = 0; index < trace.work.size(); ++index) {
    const TracedWork& work = trace.work[index];
    if (operators.run_of(index) != nullptr || traced_collective(trace, work)) continue;
    const std::uint32_t type = merged[work.type];
    const bool exact = sizes[type].size() <= most_exact_sizes;
    const auto octave = [&] {
      return static_cast<std::uint64_t>(std::ilogb(static_cast<double>(work.amount) + 1));
    };
    const std::uint32_t range = work.call == no_index ? 0 : ranges.around(trace.calls[work.call]);
    Tally& entry = by_type[type][{exact ? std::uint64_t{work.amount} : octave(), range}];
    if (entry.count == 0) entry.type = work.type;
    if (counts_in_answer(trace, steps, static_cast<std::uint32_t>(index))) entry.weight += work.duration();
    if (trace.source_of_call(work.call) != nullptr) entry.call = work.call;
    entry.range = range;
    entry.one_size = exact;
    entry.add(work);
  }
  std::vector<Tally> tallies;
  for (auto& of_type : by_type) {
    for (auto& entry : of_type) tallies.push_back(std::move(entry.second));
  }
  std::stable_sort(tallies.begin(), tallies.end(), [](const Tally& a, const Tally& b) {
    return std::pair(a.weight, a.total) > std::pair(b.weight, b.total);
  });
  tallies.resize(std::min(tallies.size(), most_groups(trace)));
  return tallies;
}

void add_traffic(Observation& seen, const KernelTraffic& traffic) {
  seen.op = traffic.op;
  seen.bytes = traffic.counts ? traffic.counts->needed() : traffic.bytes;
  seen.counts = traffic.counts;
  if (!traffic.counted) return;
  seen.utilisation.emplace();
  seen.utilisation->dram = traffic.dram_share;
  seen.utilisation->memory = traffic.memory_share;
  seen.utilisation->compute = traffic.compute_share;
}

Group judged_group(const Tally& tally, const Timeline& trace, const DeviceProfile& device) {
  const WorkType& type = trace.work_types[tally.type];
  const double amount = tally.amount / tally.count;
  Observation seen = observation_of(type, amount);
  seen.time =
      Seconds(1e-9 * (tally.one_size ? median(tally.times) : static_cast<double>(tally.total) / tally.count));
  const KernelTraffic* traffic =
      type.kind == WorkKind::kernel ? traffic_of(trace.facts, type, amount) : nullptr;
  std::optional<BufferBound> buffers;
  if (traffic != nullptr && traffic->most_bytes && !traffic->counts) {
    if (const auto bound = bound_by_buffers(seen, *traffic, trace.facts, device)) buffers.emplace(*bound);
    if (!buffers || buffers->use != BufferUse::one_pass) traffic = nullptr;
  }
  const bool sampled = traffic != nullptr && traffic->sampled;
  if (traffic != nullptr && !sampled) add_traffic(seen, *traffic);
  Group group = {
      tally.type,
      amount,
      tally.count,
      tally.total,
      tally.one_size,
      "",
      "",
      traffic != nullptr,
      type.kind == WorkKind::other || type.communicates ? Judgement{seen, device, {}, seen}
      : sampled ? judge_by_samples(seen, type, *traffic->sampled, trace.source_of_call(tally.call), device)
                : judge(seen, device),
      no_index,
      std::nullopt,
      buffers,
      tally.weight,
      tally.call};
  if (sampled && group.judged.is(Outcome::unknown)) {
    group.unjudged = Unjudged::unclear_counters;
    return group;
  }
  // What is missing is for `run` to supply, not for the user to type.
  if (traffic == nullptr && type.kind == WorkKind::kernel && group.judged.is(Outcome::unknown))
    group.judged.findings.clear();
  if ((trace.is_own() && !trace.was_learned()) || !group.judged.is(Outcome::unknown)) return group;
  if (type.communicates) {
    group.unjudged = Unjudged::communication;
  } else if (type.kind == WorkKind::kernel && traffic == nullptr) {
    group.unjudged = Unjudged::no_operator;
  } else if (type.kind == WorkKind::other || amount == 0) {
    group.unjudged = Unjudged::other_copy;
    group.judged.findings.clear();
  } else if (!group.judged.expected) {
    group.unjudged = Unjudged::no_ceiling;
  }
  return group;
}

/// A trace's time is the device's own, so an impossible figure means that our count is wrong. The other
/// counts that the trace allows are tried before giving up.
Judgement judge_operator(model::Operator work, const OperatorKind& kind, const DeviceProfile& device) {
  const auto timed = [&] {
    Observation seen = headroom::observation_of(work);
    seen.time = to_seconds(kind.typical);
    seen.timing = Timing::device;
    seen.timed_by_headroom = true;
    seen.tool = "profiler";
    seen.shared_device = !kind.alone;
    return seen;
  };
  Judgement first = judge(timed(), device);
  const bool outruns_memory =
      first.peak && first.seen.rate > first.peak->rate && !fits_cache(work.bytes() / 2, device.spec);
  if ((first.excess_of == Excess::rate || outruns_memory) && work.fewest_bytes) {
    const double scale = *work.fewest_bytes / work.bytes();
    work.read = work.read * scale;
    work.written = work.written * scale;
    work.most_bytes = work.most_bytes * scale;
  } else if (first.excess_of == Excess::arithmetic && work.arithmetic == DataType::fp32) {
    work = with_type(work, DataType::tf32);
  } else {
    return first;
  }
  Judgement second = judge(timed(), device);
  return second.is(Outcome::unknown) ? first : second;
}

Unjudged why_unjudged(const Judgement& c, const OperatorKind& kind, const Timeline& trace) {
  if (kind.work && c.excess_of != Excess::none) return Unjudged::miscounted;
  if (kind.work) return c.expected && c.time && !kind.alone ? Unjudged::shared_device : Unjudged::no_ceiling;
  if (!family_of(trace.operator_types[kind.type].name)) return Unjudged::no_model;
  return trace.facts.recording.shapes ? Unjudged::hidden_sizes : Unjudged::no_shapes;
}

/// By its shapes, or else by the counters of its one kernel.
Judgement judge_kind(const OperatorKind& kind, double blocks, const Timeline& trace,
                     const DeviceProfile& device) {
  Observation bare = observation_of(WorkType(), blocks);
  bare.time = to_seconds(kind.typical);
  Judgement by_shapes = kind.work ? judge_operator(*kind.work, kind, device) : judge(bare, device);
  const WorkType& kernel = trace.work_types[kind.main_part];
  if (!by_shapes.is(Outcome::unknown) || kind.parts.size() > 1) return by_shapes;
  const KernelTraffic* traffic = traffic_of(trace.facts, kernel, blocks);
  if (traffic == nullptr || !traffic->sampled) return by_shapes;
  Observation seen = observation_of(kernel, blocks);
  seen.time = bare.time;
  const TracedSource* source = kind.source == no_index ? nullptr : &trace.sources[kind.source];
  Judgement by_samples = judge_by_samples(seen, kernel, *traffic->sampled, source, device);
  return by_samples.is(Outcome::unknown) ? by_shapes : by_samples;
}

Group operator_group(std::uint32_t index, const Operators& operators, const Timeline& trace,
                     const std::vector<DeviceProfile>& ceilings) {
  const OperatorKind& kind = operators.kinds[index];
  const WorkType& type = trace.work_types[kind.parts.front()];
  const DeviceProfile& device = ceilings[type.device];
  const auto amount = static_cast<double>(trace.work[operators.runs[kind.example].first_work].amount);
  Group group = {kind.parts.front(),
                 amount,
                 kind.count,
                 kind.total,
                 true,
                 "",
                 kind.type == no_index ? functor_name(type.name) : trace.operator_types[kind.type].name,
                 kind.work.has_value(),
                 judge_kind(kind, amount, trace, device),
                 index};
  group.call = trace.work[operators.runs[kind.example].first_work].call;
  // The causes that a single number suggests are the program's to show, from all its operators together.
  auto& findings = group.judged.findings;
  const auto idle = [&](const model::Finding& found) {
    if (std::holds_alternative<evidence::OfTimeline>(found.evidence)) return false;
    return found.odds < Odds::very_likely || group.judged.is(Outcome::unknown) ||
           found.cause == Cause::launch_bound;
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), idle), findings.end());
  if (group.judged.is(Outcome::unknown)) group.unjudged = why_unjudged(group.judged, kind, trace);
  return group;
}

}  // namespace

const KernelTraffic* traffic_of(const TraceFacts& facts, const WorkType& type, double blocks) {
  const KernelTraffic* best = nullptr;
  int best_rank = 1;
  for (const KernelTraffic& traffic : facts.traffic) {
    int rank = 0;
    if (!traffic.stated() && traffic.name == type.name && traffic.blocks == blocks &&
        traffic.block == type.block)
      rank = 1;
    if (traffic.stated() && contains(type.name, traffic.name))
      rank = short_name(type.name) == traffic.name ? 3 : 2;
    if (rank < best_rank) continue;
    best = &traffic;
    best_rank = rank;
  }
  return best;
}

Observation observation_of(const WorkType& type, double amount) {
  Observation seen;
  seen.op = from_name<Op>(name_of(type.kind)).value_or(Op::copy);
  seen.timing = Timing::device;
  seen.timed_by_headroom = true;
  seen.host_memory = type.host_memory;
  if (type.kind != WorkKind::kernel) {
    seen.size = Bytes(amount);
  } else if (type.block != 0) {
    seen.grid = amount;
    seen.block = type.block;
  }
  return seen;
}

std::vector<Group> judged_groups(const Timeline& trace, const Operators& operators, const Steps& steps,
                                 const std::vector<DeviceProfile>& ceilings, const Job* job) {
  const Ranges ranges(trace);
  std::vector<Group> groups;
  const std::vector<Tally> tallies = tally(trace, operators, steps, ranges);
  std::set<std::string> kernels;
  for (const Tally& entry : tallies) kernels.insert(trace.work_types[entry.type].name);
  std::vector<Nanos> weights(operators.kinds.size());
  for (std::uint32_t index = 0; index < operators.run_of_work.size(); ++index) {
    const OperatorRun* run = operators.run_of(index);
    if (run != nullptr && counts_in_answer(trace, steps, index))
      weights[run->kind] += trace.work[index].duration();
  }
  // By weight, and then by place among the tallies and the kinds together.
  std::vector<std::pair<Nanos, std::size_t>> order;
  for (const Tally& entry : tallies) order.emplace_back(-entry.weight, order.size());
  for (const Nanos weight : weights) order.emplace_back(-weight, order.size());
  const std::size_t first_collective = order.size();
  const std::vector<Group> collectives = collective_groups(trace, ceilings, job);
  for (const Group& group : collectives) order.emplace_back(-group.total, order.size());
  std::sort(order.begin(), order.end());
  order.resize(std::min(order.size(), most_groups(trace)));
  groups.reserve(order.size());
  for (const auto& [less_time, index] : order) {
    if (index >= first_collective) {
      groups.push_back(collectives[index - first_collective]);
      continue;
    }
    if (index >= tallies.size()) {
      const auto kind = static_cast<std::uint32_t>(index - tallies.size());
      groups.emplace_back(operator_group(kind, operators, trace, ceilings)).weight = weights[kind];
      continue;
    }
    const Tally& entry = tallies[index];
    const WorkType& type = trace.work_types[entry.type];
    Group& group = groups.emplace_back(judged_group(entry, trace, ceilings[type.device]));
    group.range = ranges.name(entry.range);
    group.name = type.kind == WorkKind::kernel ? distinct_name(type.name, kernels) : type.name;
  }
  return groups;
}

}  // namespace headroom::program

#include "analysis/ingest/counter_samples.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "analysis/model/kernel_counts.hpp"

namespace headroom {
namespace {

constexpr Nanos least_sampled = 100'000;
/// A long kernel may have phases, so its first moments do not stand for it.
constexpr Nanos enough_of_a_long_kernel = 2'000'000;
/// The two clocks differ by microseconds, and the cache writes back for a while after a kernel.
constexpr Nanos nearby = 100'000;
/// Kernels that always share their samples need many rounds, and a long run has time for few.
constexpr std::size_t fewest_rounds = 40;
constexpr std::size_t most_rounds = 1000;
constexpr std::size_t overlaps_in_all_rounds = 3'000'000;

using Rates = std::array<double, sampled_counters>;

constexpr std::size_t at(Sampled counter) { return static_cast<std::size_t>(counter); }

/// The time for which work of one type ran during one sample.
struct Overlap {
  std::uint32_t sample = 0;
  std::uint32_t type = 0;
  double time = 0;
};

struct Coverage {
  double time = 0;
  double crowded = 0;  ///< The part of it in which other work ran too.
  double launches = 0;
  double blocks = 0;
  Rates rates = {};  ///< For each nanosecond.
};

class SampledDevice {
 public:
  SampledDevice(const Timeline& trace, std::vector<CounterSample> samples)
      : trace_(trace), samples_(std::move(samples)) {
    std::sort(samples_.begin(), samples_.end(),
              [](const CounterSample& a, const CounterSample& b) { return a.start < b.start; });
    find_overlaps();
  }

  /// The GPU turned to another process within our kernels, or ran warps far from any of them.
  bool was_shared() const {
    constexpr std::size_t fewest_switches = 3;
    constexpr std::size_t fewest_strangers = 20;
    // A rival takes its turn every few milliseconds. Starting a burst, or a desktop, is far rarer.
    constexpr std::size_t samples_between_turns = 200;
    const auto often = [](std::size_t seen, std::size_t of) { return seen * samples_between_turns >= of; };
    return (switches_ >= fewest_switches && often(switches_, within_kernels_)) ||
           (strangers_ >= fewest_strangers && often(strangers_, samples_.size()));
  }

  /// Each sample is the sum of the rates of the work in it, times their overlaps. Short kernels fall at other
  /// places in each repeat's samples, so the rates can be solved for, here by expectation-maximisation.
  std::map<std::uint32_t, Coverage> solve() && {
    for (auto& [type, coverage] : by_type_) coverage.rates.fill(1);
    std::vector<Coverage*> owners;
    for (const Overlap& overlap : overlaps_) owners.push_back(&by_type_[overlap.type]);
    std::vector<Rates> credited(trace_.work_types.size());
    const std::size_t rounds =
        std::clamp(overlaps_in_all_rounds / (overlaps_.size() + 1), fewest_rounds, most_rounds);
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::size_t first = 0, end = 0; first < overlaps_.size(); first = end) {
        while (end < overlaps_.size() && overlaps_[end].sample == overlaps_[first].sample) ++end;
        const CounterSample& sample = samples_[overlaps_[first].sample];
        for (std::size_t counter = 0; counter < sampled_counters; ++counter) {
          const auto part = [&](std::size_t index) {
            return overlaps_[index].time * owners[index]->rates[counter];
          };
          double all = 0;
          for (std::size_t index = first; index < end; ++index) all += part(index);
          const auto length = static_cast<double>(sample.end - sample.start);
          const double amount = sample.values[counter] * (counter < at(Sampled::tensor) ? 1 : length / 100);
          for (std::size_t index = first; index < end; ++index)
            credited[overlaps_[index].type][counter] += all == 0 ? 0 : amount * part(index) / all;
        }
      }
      for (auto& [type, coverage] : by_type_) {
        for (std::size_t counter = 0; counter < sampled_counters; ++counter)
          coverage.rates[counter] = std::exchange(credited[type][counter], 0) / coverage.time;
      }
    }
    return std::move(by_type_);
  }

 private:
  void find_overlaps() {
    std::vector<const TracedWork*> near;
    auto next = trace_.work.begin();
    for (std::uint32_t index = 0; index < samples_.size(); ++index) {
      const CounterSample& sample = samples_[index];
      const auto is_over = [&](const TracedWork* work) { return work->end + nearby < sample.start; };
      near.erase(std::remove_if(near.begin(), near.end(), is_over), near.end());
      for (; next != trace_.work.end() && next->start < sample.end + nearby; ++next) {
        if (trace_.type_of(*next).device == sample.device && !is_over(&*next)) near.push_back(&*next);
      }
      const bool amid_the_work = next != trace_.work.begin() && next != trace_.work.end();
      if (near.empty() && amid_the_work && sample.values[at(Sampled::warps)] > 1) ++strangers_;
      add_overlaps(index, near);
    }
  }

  void add_overlaps(std::uint32_t index, const std::vector<const TracedWork*>& near) {
    const CounterSample& sample = samples_[index];
    const std::size_t first = overlaps_.size();
    Nanos in_kernels = 0;
    for (const TracedWork* work : near) {
      const Nanos time = std::min(work->end, sample.end) - std::max(work->start, sample.start);
      if (time <= 0) continue;
      overlaps_.push_back({index, work->type, static_cast<double>(time)});
      Coverage& coverage = by_type_[work->type];
      coverage.time += static_cast<double>(time);
      const double share = static_cast<double>(time) / static_cast<double>(work->duration());
      coverage.launches += share;
      coverage.blocks = static_cast<double>(work->amount);
      if (trace_.type_of(*work).kind != WorkKind::kernel) continue;
      in_kernels += time;
      const bool well_inside = work->start + nearby < sample.start && sample.end + nearby < work->end;
      if (well_inside) ++within_kernels_;
      if (well_inside && sample.values[at(Sampled::switching)] > 0) ++switches_;
    }
    if (in_kernels * 4 <= (sample.end - sample.start) * 5) return;
    for (std::size_t one = first; one < overlaps_.size(); ++one)
      by_type_[overlaps_[one].type].crowded += overlaps_[one].time;
  }

  const Timeline& trace_;
  std::vector<CounterSample> samples_;
  std::vector<Overlap> overlaps_;  ///< In the order of their samples.
  std::map<std::uint32_t, Coverage> by_type_;
  std::size_t within_kernels_ = 0;
  std::size_t switches_ = 0;
  std::size_t strangers_ = 0;
};

SampledUse use_of(const Rates& rates, double duration) {
  // A rate that is truly 0 only tends to that.
  const auto known = [](double value) {
    return std::isfinite(value) ? std::optional(value < 1e-6 ? 0 : value) : std::nullopt;
  };
  const auto bytes = [&](Sampled counter, double each) {
    const std::optional<double> rate = known(rates[at(counter)]);
    return rate ? std::optional(Bytes(std::round(*rate * each * duration))) : std::nullopt;
  };
  SampledUse use = {bytes(Sampled::dram_read, 1),
                    bytes(Sampled::dram_written, 1),
                    bytes(Sampled::cache_sectors, sector_bytes),
                    known(rates[at(Sampled::fma)]),
                    known(rates[at(Sampled::tensor)]),
                    known(rates[at(Sampled::load_unit)]),
                    known(rates[at(Sampled::shared)]),
                    known(rates[at(Sampled::passes)] / rates[at(Sampled::accesses)]),
                    known(rates[at(Sampled::warps)])};
  for (const Sampled pipe : {Sampled::alu, Sampled::fp64, Sampled::special}) {
    if (use.arithmetic) use.arithmetic = std::max(use.arithmetic, known(rates[at(pipe)]));
  }
  return use;
}

}  // namespace

void add_sampled_traffic(Timeline& trace, std::vector<CounterSample> samples) {
  std::map<std::uint32_t, std::vector<CounterSample>> by_device;
  for (const CounterSample& sample : std::exchange(samples, {})) by_device[sample.device].push_back(sample);
  for (auto& [index, of_device] : by_device) {
    SampledDevice device(trace, std::move(of_device));
    if (device.was_shared()) {
      trace.facts.no_counters = "another process used the GPU meanwhile, so they would count its work too";
      continue;
    }
    for (const auto& [id, coverage] : std::move(device).solve()) {
      const WorkType& type = trace.work_types[id];
      const double duration = coverage.time / coverage.launches;
      const double needed = std::clamp<double>(duration / 2, least_sampled, enough_of_a_long_kernel);
      if (type.grid[0] == 0 || type.communicates || coverage.time < needed ||
          coverage.crowded * 10 > coverage.time)
        continue;
      KernelTraffic& traffic = trace.facts.traffic.emplace_back();
      traffic.name = type.name;
      traffic.blocks = coverage.blocks;
      traffic.block = type.block;
      traffic.sampled = use_of(coverage.rates, duration);
      traffic.bytes =
          traffic.sampled->dram_read.value_or(Bytes(0)) + traffic.sampled->dram_written.value_or(Bytes(0));
    }
  }
}

}  // namespace headroom

#include "machine/kernel/traced_launches.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <random>

#include "analysis/judge/program/groups.hpp"
#include "analysis/model/gathering.hpp"
#include "analysis/model/recorded_launch.hpp"
#include "analysis/model/text.hpp"
#include "machine/backends/opencl/simulation.hpp"
#include "machine/backends/tally/tally.hpp"
#include "machine/kernel/scaled_counts.hpp"

namespace headroom {
namespace {

/// No count is begun later than this, which leaves it time to end within 3 s.
constexpr std::chrono::milliseconds counting_time(2300);
constexpr std::uint64_t sampled_groups = 16;
constexpr double quick_effort = 0.04;
constexpr double long_effort = 0.7;

/// A work item that loops over more elements than this is counted over fewer.
constexpr std::uint64_t longest_loop = 256;

/// The buffers' data are not recorded, so each launch is counted over two kinds, which must agree.
enum class Data { zeros, random };

std::uint64_t whole_value(const std::string& value) {
  std::uint64_t number = 0;
  if (value.size() == 4 || value.size() == 8) std::memcpy(&number, value.data(), value.size());
  return number;
}

bool agree_within(double a, double b, double factor) { return a <= b * factor && b <= a * factor; }

double sectors_requested(const KernelCounts& counts) {
  return counts.total(Space::global, AccessKind::load, &AccessCounts::sectors) +
         counts.total(Space::global, AccessKind::store, &AccessCounts::sectors);
}

bool counts_agree(const KernelCounts& a, const KernelCounts& b) {
  return agree_within(a.needed().value(), b.needed().value(), 1.1) &&
         agree_within(sectors_requested(a), sectors_requested(b), 1.25) &&
         agree_within(a.total(&LineCounts::thread_instructions), b.total(&LineCounts::thread_instructions),
                      1.5);
}

/// Where the driver chose the group, a small one stands in.
LaunchShape recorded_shape(const LaunchRange& range) {
  LaunchShape shape;
  if (volume(range.group) > 0) {
    shape.block = range.group;
  } else {
    for (shape.block[0] = 64; range.items[0] % shape.block[0] != 0;) --shape.block[0];
  }
  for (std::size_t axis = 0; axis < 3; ++axis)
    shape.grid[axis] = std::max<std::uint64_t>(1, range.items[axis] / shape.block[axis]);
  return shape;
}

class SampledLaunch {
 public:
  SampledLaunch(const opencl::Simulation& simulation, const std::string& name, const RecordedLaunch& launch,
                Data data)
      : simulation_(simulation),
        name_(name),
        launch_(launch),
        data_(data),
        parameters_(simulation.parameters(name)),
        shape_(recorded_shape(launch.range)) {
    const auto is_image = [](const Parameter& parameter) {
      return parameter.passing == Passing::unsupported;
    };
    if (parameters_.size() != launch.arguments.size() ||
        std::any_of(parameters_.begin(), parameters_.end(), is_image))
      throw CannotCount("it takes an image or a sampler");
  }

  KernelCounts counts() {
    const std::uint64_t length = looped_length();
    const std::uint64_t shorter = items() * longest_loop / 2;
    if (length > shorter * 4) {
      // The two kinds of data take two lengths, so their agreement checks the proportion too.
      const std::uint64_t counted = data_ == Data::zeros ? shorter : shorter * 2;
      const Tallied whole = run(length, counted, false, long_effort);
      if (sample_.completed > 0 &&
          whole.counts.total(Space::global, AccessKind::load, &AccessCounts::threads) +
                  whole.counts.total(Space::global, AccessKind::store, &AccessCounts::threads) >=
              sample_share() * static_cast<double>(counted) / 16)
        return scaled(whole, static_cast<double>(length) / static_cast<double>(counted), false);
    }
    if (const Tallied quick = run(0, 0, true, quick_effort);
        sample_.completed >= std::min<std::uint64_t>(4, groups()))
      return scaled(quick, 1, true);
    const Tallied slow = run(0, 0, false, long_effort);
    if (sample_.completed == 0) throw CannotCount("one work-group takes too long to simulate");
    return scaled(slow, 1, false);
  }

 private:
  std::uint64_t groups() const { return volume(shape_.grid); }
  std::uint64_t items() const { return groups() * volume(shape_.block); }
  double sample_share() const {
    return static_cast<double>(sample_.completed) / static_cast<double>(groups());
  }

  /// The largest integer argument that is the number of elements in a buffer; 0 if there is none.
  std::uint64_t looped_length() const {
    std::uint64_t length = 0;
    for (std::size_t buffer = 0; buffer < parameters_.size(); ++buffer) {
      if (launch_.arguments[buffer].kind != LaunchPart::buffer) continue;
      const std::uint64_t elements =
          launch_.arguments[buffer].bytes / std::max(1, parameters_[buffer].element.bytes);
      for (const RecordedLaunch::Argument& argument : launch_.arguments) {
        if (whole_value(argument.value) == elements) length = std::max(length, elements);
      }
    }
    return length;
  }

  /// Integers are indices that fit the buffer, and floats lie between 0 and 1.
  std::vector<unsigned char> pattern(std::size_t index) const {
    const ValueType type = parameters_[index].element;
    const auto lane = static_cast<std::size_t>(std::clamp(type.lane_bytes, 1, 8));
    std::vector<unsigned char> bytes(1021 * lane);
    std::mt19937 engine(static_cast<unsigned>(index));
    for (std::size_t at = 0; data_ == Data::random && at < bytes.size(); at += lane) {
      const std::uint64_t whole =
          engine() % std::max<std::uint64_t>(1, launch_.arguments[index].bytes / lane);
      const double fraction = static_cast<double>(engine() % 1000 + 1) / 1001;
      const auto single = static_cast<float>(fraction);
      const void* value = &whole;
      if (!type.is_integer() && lane >= 4) value = lane == 8 ? static_cast<const void*>(&fraction) : &single;
      std::memcpy(&bytes[at], value, lane);
    }
    return bytes;
  }

  /// Arguments that equal `length` become `instead`. With `ends`, the first and the last group go first.
  Tallied run(std::uint64_t length, std::uint64_t instead, bool ends, double effort) {
    std::vector<Argument> arguments;
    std::vector<std::string> names;
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      const RecordedLaunch::Argument& given = launch_.arguments[index];
      Argument& argument = arguments.emplace_back();
      argument.value.assign(given.value.begin(), given.value.end());
      if (length > 0 && whole_value(given.value) == length)
        std::memcpy(argument.value.data(), &instead, argument.value.size());
      if (given.kind == LaunchPart::local_memory) argument.local_bytes = given.bytes;
      if (given.kind == LaunchPart::buffer) argument.pattern = pattern(index);
      names.push_back(parameters_[index].name);
    }
    sample_ = {{}, launch_.range.offset};
    std::vector<std::uint64_t>& numbers = sample_.numbers;
    const auto take = [&](std::uint64_t number) {
      if (std::find(numbers.begin(), numbers.end(), number) == numbers.end()) numbers.push_back(number);
    };
    if (ends) take(0);
    if (ends) take(groups() - 1);
    std::mt19937_64 engine(static_cast<unsigned>(data_));
    while (numbers.size() < std::min(groups(), ends ? sampled_groups : 1)) take(engine() % groups());
    Tally tally(names);
    const CountEnd end = simulation_.count(name_, arguments, shape_, effort, tally, &sample_).end;
    if (end == CountEnd::wild_access || end == CountEnd::shared_overrun)
      throw CannotCount("its addresses depend on its data");
    return tally.result();
  }

  /// Groups may share their data, so no buffer gives more than its size, or than the `spanned` part of it.
  KernelCounts scaled(const Tallied& sampled, double longer, bool spanned) const {
    const double factor = longer / sample_share();
    KernelCounts counts = sampled.counts;
    multiply_counts(counts, factor);
    counts.threads = static_cast<double>(items());
    counts.resources.block = static_cast<int>(volume(launch_.range.group));
    std::map<std::uint32_t, Footprint> buffers;
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      const RecordedLaunch::Argument& given = launch_.arguments[index];
      if (given.kind != LaunchPart::buffer) continue;
      const Footprint& seen = sampled.footprints.at(index);
      const auto size = static_cast<double>(given.bytes);
      Footprint& all = buffers[given.first];
      all.end = std::max(all.end, spanned ? std::min(size, seen.end - seen.first) : size);
      all.read += seen.read * factor;
      all.written += seen.written * factor;
      const ValueType& type = parameters_[index].element;
      counts.holds_doubles =
          counts.holds_doubles || (type.scalar == Scalar::floating && type.lane_bytes == 8);
    }
    counts.read = counts.written = Bytes(0);
    Bytes most_read;
    Bytes most_written;
    for (const auto& [first, all] : buffers) {
      counts.read += Bytes(std::min(all.read, all.end));
      counts.written += Bytes(std::min(all.written, all.end));
      most_read += Bytes(all.read > 0 ? all.end : 0);
      most_written += Bytes(all.written > 0 ? all.end : 0);
    }
    counts.read_in_sectors = std::min(counts.read_in_sectors, most_read);
    counts.written_in_sectors = std::min(counts.written_in_sectors, most_written);
    for (LineCounts& line : counts.lines) {
      // An address is everyone's only if each of several groups was seen to use it.
      for (AccessCounts& access : line.accesses) {
        if (sample_.completed < 2 || access.on_one_address < static_cast<double>(groups()))
          access.on_one_address /= factor;
      }
    }
    return counts;
  }

  const opencl::Simulation& simulation_;
  const std::string& name_;
  const RecordedLaunch& launch_;
  Data data_;
  std::vector<Parameter> parameters_;
  LaunchShape shape_;
  opencl::GroupSample sample_;
};

class TracedKernels {
 public:
  /// Throws CannotCount.
  KernelCounts count(const KernelTraffic& kernel) {
    const KernelCounts first = sampled(kernel.name, *kernel.launches.front(), Data::zeros);
    KernelCounts last = sampled(kernel.name, *kernel.launches.back(), Data::random);
    if (!counts_agree(first, last))
      throw CannotCount("its work depends on its data, its arguments or the work-group");
    if (last.needed() == Bytes(0)) throw CannotCount("the work-groups that were simulated move nothing");
    return last;
  }

 private:
  KernelCounts sampled(const std::string& name, const RecordedLaunch& launch, Data data) {
    if (std::chrono::steady_clock::now() > deadline_) throw CannotCount("the time for counting ran out");
    const auto compiled = programs_.try_emplace({launch.source, launch.options}, "OpenCL source",
                                                launch.source, launch.options);
    return SampledLaunch(compiled.first->second, name, launch, data).counts();
  }

  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + counting_time;
  std::map<std::pair<std::string, std::string>, opencl::Simulation> programs_;
};

}  // namespace

void count_opencl_kernels(Timeline& trace) {
  std::vector<KernelTraffic>& kernels = trace.facts.traffic;
  if (std::all_of(kernels.begin(), kernels.end(), [](const auto& kernel) { return kernel.launches.empty(); }))
    return;
  std::map<std::pair<std::uint32_t, std::uint64_t>, Nanos> by_shape;
  for (const TracedWork& work : trace.work) {
    if (trace.type_of(work).kind == WorkKind::kernel)
      by_shape[{work.type, std::uint64_t{work.amount}}] += work.duration();
  }
  std::vector<std::pair<Nanos, std::size_t>> costs(kernels.size());
  Nanos all = 0;
  for (const auto& [shape, time] : by_shape) {
    all += time;
    const KernelTraffic* kernel =
        program::traffic_of(trace.facts, trace.work_types[shape.first], static_cast<double>(shape.second));
    if (kernel == nullptr || kernel->launches.empty()) continue;
    const auto index = static_cast<std::size_t>(kernel - kernels.data());
    costs[index] = {costs[index].first + time, index};
  }
  std::sort(costs.rbegin(), costs.rend());

  TracedKernels counter;
  std::map<std::string, std::vector<std::string>> uncounted;
  for (const auto& [time, index] : costs) {
    if (time == 0) break;
    try {
      kernels[index].counts = std::make_shared<const KernelCounts>(counter.count(kernels[index]));
    } catch (const Error& reason) {
      if (time * 20 >= all) add_once(uncounted[reason.what()], kernels[index].name);
    }
  }
  for (const auto& [reason, names] : uncounted)
    trace.facts.notes.push_back(
        fmt::format("The work of {} was not counted: {}.", join(names, ", "), reason));
}

}  // namespace headroom

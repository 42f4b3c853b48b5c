#include "machine/kernel/timer.hpp"

#include <algorithm>

#include "analysis/predict/parts.hpp"
#include "machine/benchmarks/harness/idle_kernels.hpp"
#include "machine/benchmarks/harness/streaming.hpp"

namespace headroom {
namespace {

constexpr Seconds shortest_time(1e-9);
constexpr double most_launches = 40;
constexpr Seconds slowest_submission = microseconds(20);

Op op_with_traffic_of(const Traffic& traffic) {
  const double written = traffic.written / traffic.total();
  return written < 0.15 ? Op::read : written < 0.42 ? Op::add : written < 0.75 ? Op::copy : Op::fill;
}

SamplingPlan plan_for(Effort effort) {
  return effort == Effort::ceiling ? SamplingPlan{milliseconds(2), milliseconds(150), 9, 400, 0.002}
                                   : SamplingPlan{Seconds(0), milliseconds(10), 7, 200, 0.005};
}

}  // namespace

Bytes yardstick_size(const Traffic& traffic) {
  const double words =
      std::ceil(traffic.total().value() / arrays_moved(op_with_traffic_of(traffic)) / word_bytes);
  return Bytes(words * word_bytes);
}

// An OpenCL driver may report a cache that is not the last, so small figures are not trusted.
Bytes flush_size(const DeviceSpec& spec) {
  const bool has_own_memory = spec.kind == DeviceKind::gpu && !spec.shares_host_memory;
  return std::max(last_level_cache(spec).value_or(Bytes(0)) * 4, mebibytes(has_own_memory ? 256 : 64));
}

Samples KernelTimer::warm(const Work& launch, const Work& each_pass, Effort effort) {
  Queue& queue = bench_.queue();
  each_pass();
  const Seconds once = std::max(queue.time(launch), shortest_time);
  const Seconds length = effort == Effort::ceiling ? milliseconds(2) : microseconds(700);
  const int launches = by_events_ ? static_cast<int>(std::min(std::ceil(length / once), most_launches)) : 1;
  // The host cannot keep up with short kernels, so they are queued while another holds the device.
  const bool needs_head_start = by_events_ && once < slowest_submission * 4;
  if (needs_head_start && !holding_loads_)
    holding_loads_ = kernel_lasting(bench_, slowest_submission * most_launches).count;
  const Work batch = [&] {
    for (int count = 0; count < launches; ++count) launch();
  };
  return sample(
      [&] {
        each_pass();
        if (needs_head_start) queue.launch(waiting_kernel(bench_, *holding_loads_));
        return std::max(queue.time(batch) / launches, shortest_time);
      },
      plan_for(effort));
}

Seconds KernelTimer::own(const Work& launch, Effort effort) {
  return warm(
             launch, [] {}, effort)
      .median;
}

/// Reading leaves the cache clean, so the kernel pays for no write-back of ours.
Samples KernelTimer::after_flush(const Work& launch, const Work& each_pass) {
  const std::size_t size = std::min(count_of(flush_size(bench_.spec())), bench_.arrays().capacity());
  const KernelCall flush = stream_call(bench_, Op::read, size);
  // The first flush may be compiled, which must not count against the user's time limit.
  bench_.queue().launch(flush);
  bench_.queue().wait();
  return sample(
      [&] {
        each_pass();
        bench_.queue().launch(flush);
        // Each way as `warm` does it: events need a head start, and a profiled command starts from idle.
        if (!by_events_) bench_.queue().wait();
        return std::max(bench_.queue().time(launch), shortest_time);
      },
      {Seconds(0), milliseconds(20), 9, 50, 0.01});
}

/// What two events add to one kernel, seen on an empty one.
Seconds KernelTimer::timer_cost() {
  if (!by_events_) return Seconds(0);
  const Work empty = [&] { bench_.queue().launch(empty_kernel()); };
  if (!timer_cost_)
    timer_cost_ = std::max(Seconds(0), after_flush(empty, [] {}).median - own(empty, Effort::point));
  return *timer_cost_;
}

/// A CPU's driver wakes its threads partly before a command's start and partly after, as it happens.
TimeRange KernelTimer::fixed_range(Seconds least) {
  if (bench_.spec().kind != DeviceKind::cpu) return {least, least * 1.03};
  const Work wake_all = [&] { bench_.queue().launch(empty_kernel(bench_.capabilities().threads)); };
  if (!waking_cost_) waking_cost_ = bench_.time_to_completion(wake_all, Effort::figure).median;
  return {least, std::max(least, *waking_cost_)};
}

Samples KernelTimer::cold(const Work& launch, const Work& each_pass) {
  const Seconds added = timer_cost();
  Samples samples = after_flush(launch, each_pass);
  samples.median = std::max(samples.median - added, shortest_time);
  return samples;
}

Yardstick KernelTimer::yardstick(const Traffic& traffic, Effort effort) {
  const Op op = op_with_traffic_of(traffic);
  const auto time_of = [&](Op which, std::size_t size, Effort care) {
    const bool searches = care == Effort::ceiling;
    const TunedOperation tuned =
        tuned_operation(bench_, which, size, searches ? milliseconds(4) : Seconds(0));
    return verified(bench_, tuned.call, [&] { return single(own(tuned.work, care)); }).median;
  };
  if (fixed_costs_.count(op) == 0) fixed_costs_[op] = time_of(op, 1024, Effort::point);

  // Beyond the arrays' capacity, which is far out of the cache, time is in proportion to size.
  const Bytes wanted = yardstick_size(traffic);
  const std::size_t size = std::min(count_of(wanted), bench_.arrays().capacity());
  Yardstick best{std::string(name_of(op)), time_of(op, size, effort)};
  if (op == Op::fill && effort == Effort::ceiling) {
    const Seconds by_library = time_of(Op::memset, size, effort);
    if (by_library < best.time) best = {"memset", by_library};
  }
  best.time = best.time * (wanted / bytes_of(size));
  const Seconds fixed = std::min(fixed_costs_[op], best.time);
  best.expected = of_yardstick(best.name, best.time, fixed_range(fixed), traffic.total(), bench_.spec());
  return best;
}

}  // namespace headroom

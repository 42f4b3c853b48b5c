#include "machine/backends/cuda/counter.hpp"

#include <algorithm>

#include "machine/backends/cuda/queue.hpp"

namespace headroom::cuda {
namespace {

// What an effort of 1 allows.
constexpr double most_records = 1 << 20;
constexpr double most_warp_stretches = 2e8;
constexpr double most_nanoseconds = 1e9;
/// Enough for a launch that waits for another process's turn on the device.
constexpr double least_nanoseconds = 2e8;
/// Every warp has as much of the log as the busiest needs, so it is longer than its records.
constexpr double log_slack = 3;
/// 856 MB, where the device has eight times that free.
constexpr auto longest_log = static_cast<std::size_t>(log_slack * most_records);

}  // namespace

void AccessLog::allocate() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the free memory");
  capacity_ = std::min(longest_log, free / 8 / sizeof(ptx::Record));
  void* memory = nullptr;
  check(cudaMalloc(&memory, capacity_ * (sizeof(ptx::Record) + sizeof(std::uint32_t))),
        "allocate the log of accesses");
  device_.reset(memory);
  // NOLINTNEXTLINE(modernize-make-unique): that would touch every page.
  host_.reset(new ptx::Record[capacity_]);
}

ptx::Control AccessLog::start(Queue& queue, const LaunchShape& shape, double records) {
  if (!device_) allocate();
  const std::uint64_t block_warps = (volume(shape.block) + warp_threads - 1) / warp_threads;
  const std::uint64_t warps = volume(shape.grid) * block_warps;
  const std::size_t room = std::min(capacity_, static_cast<std::size_t>(records));
  if (warps == 0 || warps > room) return {};
  auto* const log = static_cast<ptx::Record*>(device_.get());
  check(cudaMemsetAsync(log + capacity_, 0, warps * sizeof(std::uint32_t),
                        static_cast<cudaStream_t>(queue.native())),
        "empty the log of accesses");
  return {reinterpret_cast<std::uintptr_t>(log), reinterpret_cast<std::uintptr_t>(log + capacity_),
          static_cast<std::uint32_t>(warps), static_cast<std::uint32_t>(block_warps),
          static_cast<std::uint32_t>(room / warps)};
}

std::vector<const ptx::Record*> AccessLog::fetch(const ptx::Control& control) {
  const auto read = [](void* to, std::uint64_t from, std::size_t bytes) {
    check(cudaMemcpy(to, reinterpret_cast<void*>(from), bytes, cudaMemcpyDeviceToHost),
          "read the log of accesses");
  };
  std::vector<std::uint32_t> depths(control.warps);
  read(depths.data(), control.cursors, depths.size() * sizeof depths[0]);
  const std::size_t spanned = depths.size() * *std::max_element(depths.begin(), depths.end());
  read(host_.get(), control.log, spanned * sizeof(ptx::Record));
  span_ = static_cast<double>(spanned) / static_cast<double>(capacity_) * most_records;
  std::vector<const ptx::Record*> records;
  for (std::size_t warp = 0; warp < depths.size(); ++warp) {
    for (std::size_t row = 0; row < depths[warp]; ++row)
      records.push_back(&host_[row * depths.size() + warp]);
  }
  return records;
}

Counter::Counter(ptx::Instrumented copy, const std::string& image, std::vector<std::string> files)
    : copy_(std::move(copy)), loaded_(image, ptx::counted_kernel, true), files_(std::move(files)) {}

CountOutcome Counter::count(Queue& queue, const std::vector<Argument>& arguments, const LaunchShape& shape,
                            double most_effort, AccessLog& log, Tally& tally) const {
  ptx::Recording recording{std::vector<std::uint64_t>(arguments.size()),
                           std::vector<ptx::Extent>(copy_.parameters + copy_.variables.size()),
                           std::vector<ptx::Runs>(copy_.stretches.size())};
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Span& buffer = arguments[index].buffer;
    if (buffer.buffer == nullptr) continue;
    const auto pointer = recording.pointers[index] = reinterpret_cast<std::uintptr_t>(address(buffer));
    recording.extents[index] = {pointer - buffer.offset, pointer + arguments[index].buffer_bytes};
  }
  ptx::Control control = log.start(queue, shape, log_slack * most_effort * most_records);
  if (control.depth == 0) return {CountEnd::too_long, most_effort};
  control.nanoseconds =
      static_cast<std::uint32_t>(std::clamp(most_effort * most_nanoseconds, least_nanoseconds, 4e9));
  const std::array<std::pair<void*, std::size_t>, 3> state = {
      {{&control, sizeof control},
       {recording.extents.data(), recording.extents.size() * sizeof(ptx::Extent)},
       {recording.runs.data(), recording.runs.size() * sizeof(ptx::Runs)}}};
  const auto exchange = [&](cudaMemcpyKind direction) {
    char* place = static_cast<char*>(loaded_.variable(ptx::state_variable));
    for (const auto& [host, bytes] : state) {
      const bool sends = direction == cudaMemcpyHostToDevice;
      check(cudaMemcpyAsync(sends ? place : host, sends ? host : place, bytes, direction,
                            static_cast<cudaStream_t>(queue.native())),
            "copy the counts");
      place += bytes;
    }
  };
  exchange(cudaMemcpyHostToDevice);
  loaded_.bind(queue, arguments, shape)();
  exchange(cudaMemcpyDeviceToHost);
  queue.wait();

  if (control.failed != 0) return {CountEnd::assertion};
  if (control.stopped != 0) return {CountEnd::too_long, most_effort};
  recording.records = log.fetch(control);
  double effort = std::max(static_cast<double>(recording.records.size()), log.span()) / most_records;
  for (const ptx::Runs& runs : recording.runs)
    effort += static_cast<double>(runs.warps) / most_warp_stretches;
  return {ptx::tell_tally(copy_, files_, recording, tally), effort};
}

}  // namespace headroom::cuda

#include "machine/backends/cuda/counter.hpp"

#include <algorithm>

#include "machine/backends/cuda/queue.hpp"

namespace headroom::cuda {
namespace {

// What an effort of 1 allows. So many records take 285 MB.
constexpr std::size_t most_records = std::size_t{1} << 20U;
constexpr std::size_t greatest_effort = 3;
constexpr double most_nanoseconds = 1e9;
/// Enough for a launch that waits for another process's turn on the device.
constexpr double least_nanoseconds = 2e8;
constexpr double most_warp_stretches = 2e8;

}  // namespace

void* AccessLog::on_device() {
  if (device_) return device_.get();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the free memory");
  capacity_ = std::min(greatest_effort * most_records, free / 8 / sizeof(ptx::Record));
  void* memory = nullptr;
  check(cudaMalloc(&memory, capacity_ * sizeof(ptx::Record)), "allocate the log of accesses");
  device_.reset(memory);
  // NOLINTNEXTLINE(modernize-make-unique): that would touch every page.
  host_.reset(new ptx::Record[capacity_]);
  return memory;
}

const ptx::Record* AccessLog::fetch(std::size_t records) {
  check(cudaMemcpy(host_.get(), device_.get(), records * sizeof(ptx::Record), cudaMemcpyDeviceToHost),
        "read the log of accesses");
  return host_.get();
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
  ptx::Control control{reinterpret_cast<std::uintptr_t>(log.on_device())};
  control.capacity = std::min(log.capacity(), static_cast<std::size_t>(most_effort * most_records));
  control.nanoseconds =
      static_cast<std::uint64_t>(std::max(least_nanoseconds, most_effort * most_nanoseconds));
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
  if (control.stopped != 0 || control.records > control.capacity) return {CountEnd::too_long, most_effort};
  recording.record_count = control.records;
  recording.records = log.fetch(control.records);
  double stretches = 0;
  for (const ptx::Runs& runs : recording.runs) stretches += static_cast<double>(runs.warps);
  return {ptx::tell_tally(copy_, files_, recording, tally),
          static_cast<double>(control.records) / static_cast<double>(std::min(log.capacity(), most_records)) +
              stretches / most_warp_stretches};
}

}  // namespace headroom::cuda

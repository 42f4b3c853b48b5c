#include "analysis/predict/occupancy.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/number.hpp"

namespace headroom {
namespace {

struct SmLimits {
  double from;  ///< The first compute capability that has them.
  int warps;
  int blocks;
  int shared_kib;
};

// Recalled from the CUDA programming guide's table of compute capabilities.
constexpr SmLimits sm_limits[] = {
    {3.0, 64, 16, 48},  {5.0, 64, 32, 64},  {5.2, 64, 32, 96},  {5.3, 64, 32, 64},   {6.1, 64, 32, 96},
    {6.2, 64, 32, 64},  {7.0, 64, 32, 96},  {7.5, 32, 16, 64},  {8.0, 64, 32, 164},  {8.6, 48, 16, 100},
    {8.7, 48, 16, 164}, {8.9, 48, 24, 100}, {9.0, 64, 32, 228}, {11.0, 48, 24, 228}, {12.0, 48, 24, 100}};

/// An SM's registers lie in four files, each of which gives a warp's threads eight at a time.
constexpr int register_files = 4;
constexpr int registers_in_a_lane = 512;
constexpr int register_step = 8;

int rounded_up(int count, int step) { return (count + step - 1) / step * step; }

}  // namespace

std::optional<Occupancy> occupancy_of(const LaunchResources& taken, const DeviceSpec& spec) {
  const double capability = number_value(spec.compute_capability).value_or(0);
  const SmLimits* sm = nullptr;
  for (const SmLimits& row : sm_limits) {
    if (capability >= row.from) sm = &row;
  }
  if (sm == nullptr || taken.block <= 0 || taken.block > 1024 || taken.registers > 255) return std::nullopt;

  const int warps = rounded_up(taken.block, warp_threads) / warp_threads;
  const Bytes reserved = kibibytes(capability >= 8 ? 1 : 0);
  const Bytes shared = kibibytes(sm->shared_kib);
  const int by_threads = sm->warps / warps;
  int blocks = by_threads;
  OccupancyLimit limit = OccupancyLimit::threads;
  const auto hold_to = [&](int most, OccupancyLimit by) {
    if (most >= blocks) return;
    blocks = most;
    limit = by;
  };
  hold_to(sm->blocks, OccupancyLimit::blocks);
  if (taken.registers > 0) {
    hold_to(registers_in_a_lane / rounded_up(taken.registers, register_step) * register_files / warps,
            OccupancyLimit::registers);
  }
  if (taken.shared >= Bytes(1))
    hold_to(static_cast<int>(shared / (taken.shared + reserved)), OccupancyLimit::shared_memory);
  if (blocks == 0) return std::nullopt;

  const int wanted = std::min(blocks * 2, by_threads);
  const int warps_in_a_file = rounded_up(wanted * warps, register_files) / register_files;
  const int registers = registers_in_a_lane / warps_in_a_file / register_step * register_step;
  const double enough = limit == OccupancyLimit::registers ? registers
                        : limit == OccupancyLimit::shared_memory
                            ? std::floor((shared / wanted - reserved).value())
                            : 0;
  return Occupancy{blocks * taken.block, sm->warps * warp_threads, limit, enough};
}

}  // namespace headroom

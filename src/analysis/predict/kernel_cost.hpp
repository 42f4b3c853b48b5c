#pragma once

// What a kernel's counts cost on one device: the time that each of its parts is busy, and all together.

#include <array>
#include <optional>
#include <utility>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/predict/expectation.hpp"

namespace headroom {

/// `waiting` is the time in which the resident warps cannot cover one another's latencies.
enum class Part { memory, last_cache, load_unit, atomics, issue, arithmetic, waiting };
constexpr std::size_t part_count = 7;

/// It computes in doubles, though it reads and writes none.
bool has_stray_doubles(const KernelCounts& counts);
void narrow_doubles(KernelCounts& counts);

/// A line at whose branches the warps often split.
bool splits_warps(const LineCounts& line);
/// Such a line that does nothing but choose the threads, by a remainder.
bool only_picks_threads(const LineCounts& line);

/// Neighbouring work items take neighbouring elements in each round of a long loop with no barrier. That
/// suits a GPU, but a CPU runs one item's loop to its end, and so strides.
bool interleaves_loops(const AccessCounts& access, const KernelCounts& counts);

/// It refers to the device.
class KernelCost {
 public:
  /// `traffic` is what is expected of its needed bytes alone, and `taken` the time that the kernel took.
  KernelCost(const KernelCounts& counts, const Expectation& traffic, Seconds taken,
             const DeviceProfile& device);

  /// Without the device's units and their clock, only memory and arithmetic have a cost.
  bool knows_units() const { return units_ > 0; }
  double units() const { return units_; }
  /// The time taken, less the fixed cost.
  Seconds working() const { return working_; }
  std::optional<FlopRate> rate_of(Precision precision) const;

  /// These take the kernel's own counts, or those that a fix would leave.
  std::array<Seconds, part_count> parts(const KernelCounts& counts) const;
  std::pair<Part, Seconds> busiest(const KernelCounts& counts) const;
  Seconds time(const KernelCounts& counts) const;

  /// What its arithmetic of every kind takes, without indexing, loops or idle lanes.
  std::optional<TimeRange> useful_work(const KernelCounts& counts) const;

 private:
  using Cycles = std::array<double, part_count>;  ///< Of all units together.

  void add_gpu_access(const AccessCounts& access, Cycles& cycles) const;
  Cycles on_gpu(const KernelCounts& counts) const;
  Cycles on_cpu(const KernelCounts& counts) const;
  double waiting_cycles(const KernelCounts& counts, double issued) const;
  Seconds arithmetic(const KernelCounts& counts) const;

  const DeviceProfile& device_;
  Seconds working_;
  Seconds each_byte_;
  bool from_cache_;
  double units_ = 0;
  double clock_ = 0;
  double lanes_ = 0;  ///< The threads' instructions that the whole device can issue in a second.
  bool merges_atomics_ = false;
  /// No part can have been busy for longer than the kernel ran, so one that seems to is scaled to fit.
  std::array<double, part_count> scale_;
};

}  // namespace headroom

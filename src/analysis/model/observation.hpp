#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model/collective.hpp"
#include "analysis/model/data_type.hpp"
#include "analysis/model/language_model.hpp"
#include "analysis/model/launch_resources.hpp"
#include "analysis/model/operator.hpp"
#include "analysis/model/product.hpp"
#include "headroom/operation.hpp"
#include "headroom/units.hpp"

namespace headroom {

struct KernelCounts;

/// What a time covers, which decides how much fixed cost it holds.
enum class Timing {
  unknown,
  device,        ///< The device's own start and end, as a profiler reports them.
  back_to_back,  ///< The mean over a queue of them.
  events,        ///< One, between two events.
  host_wait,     ///< One and its wait, by the host's clock.
};
constexpr EnumNames<5> enum_names(Timing /*tag*/) {
  return {"unknown", "device", "back-to-back", "events", "host-wait"};
}

/// A profiler's shares of the peaks, from 0 to 1.
struct Utilisation {
  std::optional<double> dram;
  std::optional<double> memory;  ///< The busiest part of the memory system, caches included.
  std::optional<double> compute;
  std::optional<double> waves;  ///< How many times the grid fills the device.
  std::optional<double> l1;
  std::optional<double> l2;
};

/// The load and store unit belongs both to the SMs and to the memory system, so where it is the busiest part
/// the profiler gives one figure for both. The memory system's is higher where a load takes several turns.
inline bool loads_fill_sms(const Utilisation& used) {
  if (!used.compute || !used.memory || used.dram.value_or(0) >= *used.memory * 0.9) return false;
  return std::abs(*used.compute - *used.memory) < 0.005 ||
         (used.dram && *used.compute >= 0.5 && used.memory > used.compute);
}

/// What was assumed, beyond what the user said, to make a number fit.
enum class Assumption {
  sockets,
  faster_modules,
  super_mode,
  other_form,
  tensor_cores,
  peer_copy,
  this_machine
};

/// One number to be judged, however it came in.
struct Observation {
  Op op = Op::kernel;
  std::string label;
  std::optional<Bytes> size;   ///< One array.
  std::optional<Bytes> bytes;  ///< All that moves.
  std::optional<Seconds> time;
  std::optional<ByteRate> rate;  ///< Counted as `arrays_moved` counts.
  std::optional<Flops> flops;
  std::optional<Precision> dtype;  ///< Of the arithmetic; fp32 unless it says otherwise.
  std::optional<MemoryKind> host_memory;
  std::optional<int> threads;
  std::optional<int> gpus;      ///< How many take part.
  std::optional<double> grid;   ///< Blocks.
  std::optional<double> block;  ///< Threads in a block.
  Timing timing = Timing::unknown;
  /// The tool that timed it and counted its bytes, which rules out a user's slips; empty if typed.
  std::string tool;
  bool timed_by_headroom = false;  ///< Then it is judged against the cache that holds it.
  bool cold_cache = false;
  std::optional<Utilisation> utilisation;
  bool library_call = false;  ///< The user called a library's kernel, and cannot change it.
  std::optional<Assumption> assumed;
  std::optional<ProductShape> shape;   ///< Of a matrix product.
  std::optional<DataType> accumulate;  ///< The type in which its sums are kept.
  std::optional<FlopRate> flop_rate;
  std::optional<model::Operator> operation;  ///< An operator of a trace, whose work Headroom counted.
  std::optional<model::ModelStep> step;      ///< Of a language model. The time is then one token's.
  bool shared_device = false;                ///< Other kernels ran beside it.
  PeerFigure peers;
  std::vector<std::string> notes;  ///< How it was read or converted.
  std::optional<LaunchResources> resources;
  std::shared_ptr<const KernelCounts> counts;  ///< What the kernel does in this time.
};

}  // namespace headroom

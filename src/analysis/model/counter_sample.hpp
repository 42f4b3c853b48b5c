#pragma once

// Hardware counters as they are sampled while a program runs. The CUDA collector compiles this too.

#include <array>
#include <cstdint>

#include "analysis/model/timeline.hpp"

namespace headroom {

/// Those from `tensor` on are percentages.
enum class Sampled {
  dram_read,
  dram_written,
  cache_sectors,
  accesses,   ///< A warp's loads and stores.
  passes,     ///< Those that the load unit makes for them.
  switching,  ///< Cycles in which the GPU changes from one process to another.
  tensor,
  fma,
  alu,
  fp64,
  special,
  load_unit,
  shared,
  warps,
};
constexpr std::size_t sampled_counters = static_cast<std::size_t>(Sampled::warps) + 1;

/// NaN for one that the chip lacks.
using CounterValues = std::array<float, sampled_counters>;

struct CounterSample {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t device = 0;
  CounterValues values = {};
};

}  // namespace headroom

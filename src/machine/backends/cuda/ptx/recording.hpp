#pragma once

// What an instrumented launch left behind, read out to the tally.

#include "machine/backends/cuda/ptx/instrument.hpp"
#include "machine/backends/tally/tally.hpp"
#include "machine/backends/user_kernel.hpp"

namespace headroom::ptx {

struct Recording {
  std::vector<std::uint64_t> pointers;  ///< By parameter; 0 for one that is no buffer.
  std::vector<Extent> extents;
  std::vector<Runs> runs;
  std::vector<const Record*> records;  ///< Block after block.
};

/// `files` are the module's. The result tells of accesses that would have crashed whatever the buffers'
/// sizes.
CountEnd tell_tally(const Instrumented& copy, const std::vector<std::string>& files,
                    const Recording& recording, Tally& tally);

}  // namespace headroom::ptx

#pragma once

// One launch of a traced OpenCL kernel, with all that a simulator needs to run it again but the buffers'
// data.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace headroom {

/// In work items. It has no padding, since the collector sends its bytes.
struct LaunchRange {
  std::array<std::uint64_t, 3> offset = {};
  std::array<std::uint64_t, 3> items = {1, 1, 1};
  std::array<std::uint64_t, 3> group = {};  ///< All 0 where the driver chose.
};

/// The pieces in which a collector sends one, in this order.
enum class LaunchPart : std::uint8_t { range, options, source, value, buffer, local_memory };

struct RecordedLaunch {
  struct Argument {
    LaunchPart kind = LaunchPart::value;
    std::string value;
    std::uint64_t bytes = 0;
    std::uint32_t first = 0;  ///< The first argument that has the same buffer.
  };

  LaunchRange range;
  std::string options;
  std::string source;
  std::vector<Argument> arguments;
};

}  // namespace headroom

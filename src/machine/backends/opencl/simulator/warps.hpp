#pragma once

// Oclgrind runs one work item at a time. This replays their paths side by side, as a warp would run them.

#include "machine/backends/opencl/simulator/code_map.hpp"

namespace headroom::simulator {

struct Access {
  Place place;
  std::uint32_t turn;  ///< The place in its work item's path.
  std::uint32_t line;
  std::uint32_t bytes;
  Space space;
  AccessKind kind;
};

struct ItemTrace {
  std::vector<std::uint32_t> path;  ///< The stretches that it ran.
  std::vector<Access> accesses;
};

/// Adds one work group to `counted`, whose lines are the map's.
/// `copies` are the accesses that the group made as a whole, for `async_work_group_copy`.
void replay_group(const CodeMap& code, const std::vector<ItemTrace>& items, std::vector<Access> copies,
                  std::uint64_t group, Counted& counted);

}  // namespace headroom::simulator

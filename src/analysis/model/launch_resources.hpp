#pragma once

// What one block of a kernel takes of an SM, and how many threads the SM can then hold.

#include "headroom/units.hpp"

namespace headroom {

/// 0 stands for what is not known.
struct LaunchResources {
  int block = 0;      ///< Threads.
  int registers = 0;  ///< Of one thread.
  Bytes shared;       ///< Of one block, static and dynamic together.
  /// The stores and loads that the compiler added for want of registers, as they stand in the code.
  Bytes spills;
};

enum class OccupancyLimit { threads, registers, shared_memory, blocks };

struct Occupancy {
  int threads = 0;       ///< That one SM holds at once.
  int most_threads = 0;  ///< That it could hold.
  OccupancyLimit limit = OccupancyLimit::threads;
  /// The registers or shared bytes at or under which the SM would hold twice as many, or be full.
  double enough = 0;

  double share() const { return static_cast<double>(threads) / most_threads; }
};

}  // namespace headroom

#pragma once

// What one launch of a kernel does, counted by running it under instruments. Every count is for the whole
// launch, and is a double because it is scaled to the size that was timed. A warp is 32 consecutive threads
// of a block, and a request is one memory instruction of one warp.

#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/model/data_type.hpp"
#include "analysis/model/launch_resources.hpp"
#include "headroom/finding.hpp"

namespace headroom {

constexpr int warp_threads = 32;
constexpr int sector_bytes = 32;
constexpr int cache_line_bytes = 128;
constexpr int shared_banks = 32;  ///< Of 4 bytes each.

/// In CUDA's words: `shared` is OpenCL's local memory, and `local` its private arrays.
enum class Space { global, shared, local, constant };
constexpr EnumNames<4> enum_names(Space /*tag*/) { return {"global", "shared", "local", "constant"}; }

enum class AccessKind { load, store, atomic };
constexpr EnumNames<3> enum_names(AccessKind /*tag*/) { return {"load", "store", "atomic"}; }

/// The accesses of one line that agree in space, kind, width and array.
struct AccessCounts {
  Space space = Space::global;
  AccessKind kind = AccessKind::load;
  int width = 4;      ///< Bytes for each thread.
  std::string array;  ///< The parameter's name; empty where it is not known.

  double requests = 0;
  double threads = 0;  ///< Those that took part, summed over the requests.

  // For global memory, each summed over the requests.
  double sectors = 0;        ///< The distinct sectors that a request touches.
  double least_sectors = 0;  ///< Its distinct bytes over `sector_bytes`, rounded up.
  double block_sectors = 0;  ///< Its sectors that no earlier request of this kind in its block has touched.

  /// The turns that the requests take. In global memory that is their distinct cache lines. In shared memory
  /// it is the most distinct words in one bank, where an atomic counts each thread even on the same word.
  double passes = 0;
  double least_passes = 0;  ///< A request's distinct bytes over `cache_line_bytes`, rounded up.

  /// Atomics in global memory: the threads' operations on the one address that gets most, over the launch.
  double on_one_address = 0;

  Bytes requested() const { return Bytes(threads * width); }
  bool is(Space in, AccessKind what) const { return space == in && kind == what; }
};

struct LineCounts {
  SourceLine source;        ///< Line 0 where it is not known.
  double instructions = 0;  ///< One for each warp that runs one, however few of its threads do.
  double thread_instructions = 0;
  /// A fused multiply-add is two. Comparisons, conversions, minima and the special functions are none.
  std::map<Precision, Flops> flops;
  /// Threads' divisions, remainders (of integers too, unless by a constant), roots and transcendentals.
  double special = 0;
  double special_fp64 = 0;  ///< Those of them that are in doubles.
  double branches = 0;      ///< Conditional ones, by warp.
  double divergent = 0;     ///< Those at which the warp's threads went both ways.
  double barriers = 0;      ///< By warp.
  std::vector<AccessCounts> accesses;

  Flops all_flops() const {
    Flops sum;
    for (const auto& of_type : flops) sum += of_type.second;
    return sum;
  }
};

struct KernelCounts {
  /// The distinct bytes of global memory that are read, and written. An atomic does both.
  Bytes read;
  Bytes written;
  /// The same in whole sectors: the least that memory can move with the data laid out as they are.
  Bytes read_in_sectors;
  Bytes written_in_sectors;
  double threads = 0;
  LaunchResources resources;
  double code_instructions = 0;  ///< The length of the kernel's code; 0 if it is not known.
  bool holds_doubles = false;    ///< A buffer's elements are doubles.
  std::vector<LineCounts> lines;

  Bytes needed() const { return read + written; }
  double warps() const {
    const double block = resources.block > 0 ? resources.block : warp_threads;
    return threads / block * std::ceil(block / warp_threads);
  }
  double total(double LineCounts::*count) const {
    double sum = 0;
    for (const LineCounts& line : lines) sum += line.*count;
    return sum;
  }
  /// Over the accesses of one space and kind. `count` is a member of AccessCounts, or a function of one.
  template <class Count>
  double total(Space space, AccessKind kind, const Count& count) const {
    double sum = 0;
    for (const LineCounts& line : lines) {
      for (const AccessCounts& access : line.accesses)
        sum += access.is(space, kind) ? std::invoke(count, access) : 0;
    }
    return sum;
  }
  Bytes requested(AccessKind kind) const {
    return Bytes(
        total(Space::global, kind, [](const AccessCounts& some) { return some.requested().value(); }));
  }
  std::map<Precision, Flops> flops() const {
    std::map<Precision, Flops> all;
    for (const LineCounts& line : lines) {
      for (const auto& [precision, count] : line.flops) all[precision] += count;
    }
    return all;
  }
};

// The counts that grow with the size, besides `flops` and KernelCounts' bytes and threads.
inline constexpr std::array growing_line_counts = {
    &LineCounts::instructions, &LineCounts::thread_instructions,
    &LineCounts::special,      &LineCounts::special_fp64,
    &LineCounts::branches,     &LineCounts::divergent,
    &LineCounts::barriers};
inline constexpr std::array growing_access_counts = {
    &AccessCounts::requests,      &AccessCounts::threads,       &AccessCounts::sectors,
    &AccessCounts::least_sectors, &AccessCounts::passes,        &AccessCounts::least_passes,
    &AccessCounts::block_sectors, &AccessCounts::on_one_address};

}  // namespace headroom

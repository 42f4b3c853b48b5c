#pragma once

// A copy of a kernel that logs its accesses and counts its runs through each stretch of code. It skips an
// access outside the kernel's arrays and stops itself at a deadline, so no argument makes it crash or hang.

#include <array>

#include "machine/backends/cuda/ptx/instruction_work.hpp"

namespace headroom::ptx {

/// One access in the code.
struct Site {
  Place place;
  Access access;
  int parameter = -1;  ///< The one that its address comes from, where the code shows that.
  int run = -1;        ///< Shared by the accesses to shared memory that differ only in their offsets.
};

/// Straight code, which a warp runs from end to end.
struct Stretch {
  std::vector<std::pair<Place, InstructionWork>> work;
  std::optional<Place> branch;  ///< The conditional one that ends it.
  /// ptxas puts no branch around so few instructions, so every warp of the stretch before issues them.
  bool predicated = false;
};

struct Instrumented {
  std::string text;
  std::vector<Site> sites;
  std::vector<Stretch> stretches;
  /// What may be accessed: an array for each of the kernel's parameters, then its variables.
  std::size_t parameters = 0;
  std::vector<Variable> variables;
};

/// `part` holds one kernel. `is_buffer` is for each of its parameters, and the copy needs no more than
/// `registers`. What cannot be instrumented is an InputError that says why: "it calls malloc".
Instrumented instrument(const Module& part, const std::vector<bool>& is_buffer, int registers);

// What follows is how the copy and the host talk. Addresses are generic.

/// The copy has a name of its own, so that no profiler mistakes it for the kernel.
constexpr const char* counted_kernel = "headroom_counted";

/// The variable that holds a `Control`, then an `Extent` for each array, then `Runs` for each stretch.
constexpr const char* state_variable = "headroom_state";

struct Control {
  std::uint64_t log = 0;      ///< Each warp's first record, then each warp's second, and so on.
  std::uint64_t cursors = 0;  ///< For each warp, its number of records, in 32 bits.
  std::uint32_t warps = 0;
  std::uint32_t block_warps = 0;
  std::uint32_t depth = 0;    ///< The most records of one warp.
  std::uint32_t stopped = 0;  ///< At that depth, or at the deadline.
  std::uint64_t deadline = UINT64_MAX;
  std::uint32_t nanoseconds = 0;  ///< That it may take.
  std::uint32_t failed = 0;       ///< A thread reached a trap or a failing assertion.
};

struct Extent {
  std::uint64_t begin = UINT64_MAX;
  std::uint64_t end = 0;
};

struct Runs {
  std::uint64_t warps = 0;
  std::uint64_t threads = 0;
  std::uint64_t divergent = 0;
};

/// One request of one warp.
struct Record {
  std::uint32_t site;
  std::uint32_t block;
  std::uint32_t active;
  std::uint32_t skipped;  ///< The lanes that were outside every array, or misaligned.
  std::array<std::uint64_t, warp_threads> addresses;
};

}  // namespace headroom::ptx

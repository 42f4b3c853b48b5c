#pragma once

// What a PTX instruction amounts to once ptxas has made machine code of it: its arithmetic, and its accesses.

#include "analysis/model/kernel_counts.hpp"
#include "machine/backends/cuda/ptx/reader.hpp"

namespace headroom::ptx {

/// For one thread. A warp's matrix instruction is shared out among its threads.
struct InstructionWork {
  int instructions = 1;
  Precision precision;
  double flops = 0;
  bool special = false;  ///< A division, a root or a transcendental.
  bool barrier = false;
};

/// The work of each statement of a function.
std::vector<InstructionWork> work_of(const std::vector<Statement>& body);

/// A matrix that a warp loads or stores together.
struct Tile {
  int rows = 0;
  int row_bytes = 0;
  int element_bits = 0;
  std::string stride;  ///< In elements.
};

struct Access {
  std::string space;  ///< As PTX spells it; empty for a generic address.
  AccessKind kind = AccessKind::load;
  int width = 0;
  std::string base;  ///< A register, a variable or a number.
  std::int64_t offset = 0;
  int lanes = warp_threads;  ///< Only so many of a warp's first threads give an address.
  std::string unless_zero;   ///< The operand that cancels it by being 0.
  std::optional<Tile> tile;
};

/// None for most instructions, and two for a copy. One whose accesses cannot be followed is an InputError.
std::vector<Access> accesses_of(const Statement& instruction);

/// The function that a `call` names, or the register that holds it.
std::string callee_of(const Statement& call);

}  // namespace headroom::ptx

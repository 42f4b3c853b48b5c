#pragma once

// The code that goes around a user's file: what a pasted kernel lacks, and questions for the compiler.

#include "machine/backends/cuda/compilers.hpp"
#include "machine/backends/cuda/ptx/reader.hpp"
#include "machine/backends/user_kernel.hpp"
#include "machine/source/unit.hpp"

namespace headroom::cuda {

/// Host headers that NVRTC lacks or cannot compile. Empty files stand in for them.
const std::vector<const char*>& stand_in_headers();

/// The unit's last file, after `macros` and the usual types and constants that it uses but does not define.
/// With `own_headers`, the unit's text stands in for that on the disk.
CompilerInput input_for(const SourceUnit& unit, const std::string& macros, bool own_headers);

struct Signature {
  std::string symbol;
  std::vector<Parameter> parameters;
};

/// Code to follow the file. It makes the kernel that an expression such as "&sum<int>" points to, and leaves
/// its signature in the PTX.
std::string question_about(const std::string& kernel, std::size_t number);
/// What the compiler's log holds if it fails at that question.
std::string question_mark(std::size_t number);
std::optional<Signature> answer_in(const ptx::Module& module, std::size_t number);

}  // namespace headroom::cuda

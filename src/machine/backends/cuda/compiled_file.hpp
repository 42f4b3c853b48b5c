#pragma once

// A user's CUDA file, host code and all, compiled to PTX. This needs no device or driver.

#include "machine/backends/cuda/compilers.hpp"
#include "machine/backends/cuda/prelude.hpp"

namespace headroom::cuda {

struct CompiledKernel {
  std::string name;  ///< "filters::blur<float>".
  Signature signature;
  std::optional<OwnLaunch> launch;
  std::string refusal;  ///< Why there is no code for it, if there is none.
};

struct CompiledFile {
  std::optional<std::string> nvcc;  ///< Empty if NVRTC compiled it.
  std::string architecture;
  ptx::Module module;  ///< It names the user's own file as the user did.
  MachineCode code;    ///< If the compiler made that too.
  std::vector<CompiledKernel> kernels;
  std::vector<std::string> notes;
  /// How many sides of the thread's and the block's index the user's own code can read.
  int thread_axes = 3;
  int block_axes = 3;
};

/// For an architecture such as 90, by `nvcc` if that is given and works. A failure is an InputError.
CompiledFile compile_file(const UserSource& source, int architecture, std::optional<std::string> nvcc);

/// Of a kernel whose `part_for` this is.
IndexUse index_use_of(const ptx::Module& part, const CompiledFile& file);

/// The bytes of spill stores and loads that ptxas reports for the functions of `part`.
Bytes spills_in(const std::string& report, const ptx::Module& part);

}  // namespace headroom::cuda

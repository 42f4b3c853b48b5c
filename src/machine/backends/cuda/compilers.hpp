#pragma once

// The two compilers that turn CUDA C++ into PTX. Neither needs a device or a driver.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace headroom::cuda {

struct CompilerInput {
  std::string code;
  std::map<std::string, std::string> headers;  ///< The text of those that are not on the disk, by name.
  std::vector<std::string> folders;
  std::string architecture;  ///< "75", "90a".
};

struct MachineCode {
  std::string image;
  std::string report;  ///< What ptxas says of each function's registers and spills.
};

struct CompilerOutput {
  std::string ptx;  ///< Empty if the compiler failed.
  std::string log;
  MachineCode code;  ///< For the whole file, if the compiler made that too.
};

/// HEADROOM_NVCC, or the one in a toolkit or on the PATH.
std::optional<std::string> find_nvcc();
/// 13 for CUDA 13.0, and 0 if it does not tell.
int major_release_of(const std::string& nvcc);
CompilerOutput compile_with_nvcc(const std::string& nvcc, const CompilerInput& input);

/// With the ptxas beside `nvcc`. A refusal is an InputError. `quick` leaves most optimisations out.
MachineCode assemble(const std::string& nvcc, const std::string& ptx, const std::string& architecture,
                     bool quick);

/// Throws a DeviceError if the library is missing.
CompilerOutput compile_with_nvrtc(const CompilerInput& input);

}  // namespace headroom::cuda

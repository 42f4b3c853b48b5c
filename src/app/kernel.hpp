#pragma once

#include "machine/kernel/options.hpp"

namespace headroom {

/// The options of `headroom kernel`, as typed.
struct KernelRequest {
  std::string file;
  std::string device;
  std::string name;
  std::vector<std::string> defines;  ///< "TILE=32".
  std::vector<std::string> include_folders;
  KernelOptions options;
  std::size_t first_kernel = 0;  ///< Those before it were judged by a process that has ended.
};

/// Runs the file's kernels in this process, which they may crash or hang, so the answers go to `watch`.
void judge_kernels(const KernelRequest& request, const KernelWatch& watch);

}  // namespace headroom

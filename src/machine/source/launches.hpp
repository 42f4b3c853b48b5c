#pragma once

// A CUDA file's kernels, each as the file's own host code launches it.

#include "machine/backends/user_kernel.hpp"
#include "machine/source/unit.hpp"

namespace headroom {

struct LaunchedKernel {
  std::string name;  ///< With its namespace, and without template arguments.
  std::string file;  ///< That defines it.
  /// Expressions that name it, the likeliest first: "sum<int, 256>". None for a template over a number that
  /// no launch gives.
  std::vector<std::string> instances;
  std::optional<OwnLaunch> launch;  ///< Of the first instance.
};

/// Every kernel that the unit's text defines. `wanted` may give one of them its template arguments.
std::vector<LaunchedKernel> launched_kernels(const SourceUnit& unit, std::string_view macros,
                                             std::string_view wanted);

}  // namespace headroom

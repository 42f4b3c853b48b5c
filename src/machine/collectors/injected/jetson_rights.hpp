#pragma once

// On a Jetson, CUPTI may crash a program that lacks the right to trace, instead of refusing. The conditions
// are those that CUDA.jl's authors found on the boards (JuliaGPU/CUDA.jl#3254).

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>

namespace headroom::spool {

/// Null if CUPTI may be used. `root` is put before the system's paths.
inline const char* jetson_lacks_rights(const std::string& root, std::uint32_t cupti_version, bool superuser) {
  if (superuser || ::access((root + "/etc/nv_tegra_release").c_str(), F_OK) != 0) return nullptr;
  constexpr std::uint32_t cuda_13 = 130000;
  if (cupti_version < cuda_13)
    return "on a Jetson, CUDA tracing before CUDA 13 needs root: run the same command under `sudo -E`";
  glob_t nodes{};
  const bool open = ::glob((root + "/dev/nvgpu/*/prof*").c_str(), 0, nullptr, &nodes) == 0 &&
                    std::all_of(nodes.gl_pathv, nodes.gl_pathv + nodes.gl_pathc,
                                [](const char* node) { return ::access(node, R_OK | W_OK) == 0; });
  ::globfree(&nodes);
  return open ? nullptr
              : "on a Jetson, CUDA tracing needs access to /dev/nvgpu/*/prof*: join their group, which is "
                "usually `debug`, or run the same command under `sudo -E`";
}

}  // namespace headroom::spool

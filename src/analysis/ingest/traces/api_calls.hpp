#pragma once

// What the functions of CUDA and HIP do. The CUDA collector compiles this too, so it needs no library.

#include <optional>
#include <string>
#include <string_view>

#include "analysis/model/timeline.hpp"

namespace headroom {

/// How a function orders streams. Such calls are watched but not timed, as a framework makes very many.
enum class Ordering { none, records_event, awaits_event, begins_capture, ends_capture };

/// How a function's first parameters say what it launches: a kernel and its grid, a pointer to the grid and
/// the kernel, or a graph.
enum class Launches { nothing, kernel, configured_kernel, graph };

/// A function of CUDA's runtime or driver, or of HIP, that is worth recording.
struct ApiFunction {
  std::string name;  ///< As the programmer writes it.
  CallKind kind = CallKind::other;
  bool blocking = false;
  bool polls = false;        ///< It asks whether work is done.
  bool linear_copy = false;  ///< Its first parameters are a destination, a source and a size.
  Ordering ordering = Ordering::none;
  bool per_thread_stream = false;  ///< To it, the null stream is the calling thread's own.
  Launches launches = Launches::nothing;

  bool is_timed() const { return ordering == Ordering::none; }
};

/// Goes by CUPTI's name for it, such as "cudaMemcpyAsync_ptsz_v7000", since the ids grow with each release.
std::optional<ApiFunction> classify_cuda_function(std::string_view cupti_name);

}  // namespace headroom

#pragma once

// A compiler's log, cut down to what its user must do next.

#include <string>
#include <string_view>

#include "headroom/error.hpp"

namespace headroom {

/// The first error in the log of compiling `path`, by Clang, GCC, nvcc or NVRTC, and the flag that may mend
/// it.
InputError compile_failure(const std::string& path, std::string_view log);

/// The header for want of which the first error came, if it did.
std::string missing_header(std::string_view log);

}  // namespace headroom

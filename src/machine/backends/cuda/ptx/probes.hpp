#pragma once

// The PTX functions that instrumented code calls.

#include <string>

namespace headroom::ptx {

/// With the state that they share, for so many arrays and stretches.
std::string probe_functions(std::size_t arrays, std::size_t stretches);

}  // namespace headroom::ptx

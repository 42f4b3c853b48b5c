#pragma once

// Finds the place in the user's code behind a native program's calls, with binutils' addr2line.

#include <map>
#include <string>
#include <vector>

#include "analysis/model/timeline.hpp"

namespace headroom {

struct CallerFrame {
  std::string file;  ///< A program or a library.
  std::uint64_t address = 0;
};
/// By correlation id, from the innermost on.
using Callers = std::map<std::uint32_t, std::vector<CallerFrame>>;

/// Gives each of those calls its source: a line where there is debug information, and otherwise a function.
/// The trace must not be linked yet.
void place_native_calls(Timeline& trace, const Callers& callers);

}  // namespace headroom

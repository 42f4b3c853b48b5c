#pragma once

#include "machine/source/unit.hpp"

namespace headroom {

/// Blanks out the functions, types and variables that no device code reaches. Every line keeps its number.
/// What is left compiles sooner, and without the libraries that the host code needs.
SourceUnit without_host_code(const SourceUnit& unit);

}  // namespace headroom

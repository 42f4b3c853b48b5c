#pragma once

// A file's preprocessor lines, set apart from its code. No #if is followed.

#include "machine/source/tokens.hpp"

namespace headroom {

struct Macro {
  std::string_view name;
  bool takes_arguments = false;
  Tokens parameters;
  Tokens body;
};

struct Directives {
  Tokens code;  ///< All that is on no such line.
  std::vector<Macro> macros;
  Tokens includes;  ///< The names between the quotes or the angle brackets.
};

Directives read_directives(std::string_view file);

}  // namespace headroom

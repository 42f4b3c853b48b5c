#pragma once

// The kernels that some code defines, as its text shows them.

#include "machine/source/tokens.hpp"

namespace headroom {

struct KernelDefinition {
  std::string scope;  ///< "filters::".
  std::string name;
  std::vector<Tokens> template_parameters;
  std::vector<Tokens> parameters;
  std::size_t begin = 0;  ///< Its first token after `__global__` or `kernel`.
  std::size_t end = 0;    ///< Its last brace.
};

std::vector<KernelDefinition> definitions_in(const Tokens& tokens);

}  // namespace headroom

#pragma once

// What a kernel's text says of it, before any compiler has seen it.

#include <string>
#include <string_view>
#include <vector>

namespace headroom {

struct DeclaredParameter {
  std::string name;
  std::string type;
};

struct KernelText {
  std::string name;  ///< As a compiler needs it: "filters::blur<float>".
  std::vector<DeclaredParameter> parameters;
  int dimensions = 1;  ///< Of the indices that it reads.
  bool uses_thread_index = false;
  bool uses_block_index = false;
  bool uses_grid_size = false;
  bool dynamic_shared = false;
  bool casts_to_bytes = false;  ///< Then a pitch counts bytes.
};

/// Without a byte-order mark, and with the no-break spaces of a web page as plain ones.
std::string pasted_code(std::string_view file);

/// `name` is the compiler's. The parameters are empty for a kernel that the text does not define.
KernelText find_kernel(std::string_view code, const std::string& name);

/// The identifiers in an expression.
std::vector<std::string> words_in(std::string_view expression);

}  // namespace headroom

// The input is a kernel's file, and a compiler's log. Its first line also serves as a `--name`.

#include "fuzz/harness.hpp"
#include "machine/kernel/source.hpp"
#include "machine/system/compile_failure.hpp"

namespace headroom::fuzz {

void try_input(std::string_view input) {
  const std::string code = pasted_code(input);
  require(!std::string(compile_failure("k.cu", input).what()).empty(), "any log gives a message");
  const std::string name = take_line(input);
  words_in(name);
  find_kernel(code, name);
  find_kernel(code, "k");
}

}  // namespace headroom::fuzz

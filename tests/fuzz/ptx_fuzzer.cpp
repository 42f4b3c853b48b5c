// The input is a file of PTX, whose kernels are each cut out and instrumented.

#include "fuzz/harness.hpp"
#include "machine/backends/cuda/ptx/instrument.hpp"

namespace headroom::fuzz {

void try_input(std::string_view input) {
  const ptx::Module module =
      ptx::read_module(input, [](const std::string& path) { return path.size() < 12; });
  for (const ptx::Definition& each : module.definitions) {
    if (!each.is_kernel) continue;
    const std::vector<bool> is_buffer(each.parameters.size(), true);
    for (const ptx::Site& site : ptx::instrument(ptx::part_for(module, each.name), is_buffer, 32).sites) {
      require(site.parameter < static_cast<int>(is_buffer.size()),
              "an address comes from a parameter that exists");
      require(site.place.line == 0 || site.place.file < static_cast<int>(module.files.size()),
              "a line has a file");
    }
  }
}

}  // namespace headroom::fuzz

// The input is a CUDA file with host code. Its first line also serves as a `--name`.

#include "fuzz/harness.hpp"
#include "machine/source/host_code.hpp"
#include "machine/source/launches.hpp"

namespace headroom::fuzz {

void try_input(std::string_view input) {
  const SourceUnit unit = {{"k.cu", std::string(input)}};
  require(without_host_code(unit).back().code.size() == input.size(), "code keeps its place");
  for (const LaunchedKernel& kernel : launched_kernels(unit, "", take_line(input))) {
    const auto block = kernel.launch.value_or(OwnLaunch{}).block;
    require(!block || (volume(*block) >= 1 && volume(*block) <= 1024), "a block can be launched");
  }
}

}  // namespace headroom::fuzz

#include "machine/backends/cuda/loaded_kernel.hpp"

#include <cstring>

#include "machine/backends/cuda/queue.hpp"

namespace headroom::cuda {

LoadedKernel::LoadedKernel(const std::string& image, const std::string& symbol, bool quick)
    : report_(8192, '\0') {
  const auto number = [](std::size_t value) { return reinterpret_cast<void*>(value); };
  std::array options = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_LOG_VERBOSE,
                        CU_JIT_OPTIMIZATION_LEVEL};
  std::array values = {static_cast<void*>(report_.data()), number(report_.size() - 1), number(1), number(1)};
  CUmodule loaded = nullptr;
  cu_.check(cu_.ModuleLoadDataEx(&loaded, image.c_str(), quick ? 4 : 3, options.data(), values.data()),
            "load the compiled kernel");
  report_.resize(report_.find('\0'));
  module_ = {loaded, cu_.ModuleUnload};
  cu_.check(cu_.ModuleGetFunction(&function_, loaded, symbol.c_str()), "find the kernel");
}

int LoadedKernel::attribute(CUfunction_attribute which) const {
  int value = 0;
  cu_.check(cu_.FuncGetAttribute(&value, which, function_), "read the kernel's limits");
  return value;
}

void* LoadedKernel::variable(const char* name) const {
  CUdeviceptr place = 0;
  cu_.check(cu_.ModuleGetGlobal_v2(&place, nullptr, module_.get(), name), "find a variable of the kernel's");
  return reinterpret_cast<void*>(place);
}

Work LoadedKernel::bind(Queue& queue, std::vector<Argument> arguments, const LaunchShape& shape) const {
  for (Argument& argument : arguments) {
    if (argument.buffer.buffer == nullptr) continue;
    const void* pointer = address(argument.buffer);
    argument.value.resize(sizeof pointer);
    std::memcpy(argument.value.data(), &pointer, sizeof pointer);
  }
  // A kernel must ask for more than this. If the device has less, the launch is refused.
  if (shape.shared_bytes + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) > std::size_t{48} * 1024) {
    cu_.FuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         static_cast<int>(shape.shared_bytes));
  }
  return
      [this, stream = static_cast<CUstream>(queue.native()), held = std::move(arguments), shape]() mutable {
        std::vector<void*> values(held.size());
        for (std::size_t index = 0; index < values.size(); ++index) values[index] = held[index].value.data();
        const auto& [grid, block, shared] = shape;
        const CUresult status = cu_.LaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1],
                                                 block[2], shared, stream, values.data(), nullptr);
        if (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
          throw Unsupported("the device refuses this grid, block or amount of shared memory");
        cu_.check(status, "launch the kernel");
      };
}

}  // namespace headroom::cuda

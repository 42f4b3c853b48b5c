#include "machine/backends/user_kernel.hpp"

#include <cstring>

#include "analysis/model/text.hpp"
#include "machine/backends/cuda/module.hpp"
#include "machine/backends/cuda/nvrtc.hpp"
#include "machine/backends/cuda/runtime.hpp"

namespace headroom {
namespace {

class CudaUserKernel : public UserKernel {
 public:
  explicit CudaUserKernel(cuda::CompiledKernel compiled) : parameters_(std::move(compiled.parameters)) {
    CUmodule loaded = nullptr;
    cu_.check(cu_.ModuleLoadData(&loaded, compiled.image.data()), "load the compiled kernel");
    module_ = {loaded, cu_.ModuleUnload};
    cu_.check(cu_.ModuleGetFunction(&function_, loaded, compiled.symbol.c_str()), "find the kernel");
    cu_.check(cu_.FuncGetAttribute(&max_block_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function_),
              "read the kernel's limits");
  }

  const std::vector<Parameter>& parameters() const override { return parameters_; }
  std::uint64_t max_block() const override { return max_block_; }

  Work bind(Queue& queue, std::vector<Argument> arguments, const LaunchShape& shape) override {
    for (Argument& argument : arguments) {
      if (argument.buffer.buffer == nullptr) continue;
      const char* address = static_cast<char*>(argument.buffer.buffer->native()) + argument.buffer.offset;
      argument.value.resize(sizeof address);
      std::memcpy(argument.value.data(), &address, sizeof address);
    }
    // A kernel must ask for more than this. If the device has less, the launch is refused.
    if (shape.shared_bytes > 48 * 1024) {
      cu_.FuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           static_cast<int>(shape.shared_bytes));
    }
    return [this, stream = static_cast<CUstream>(queue.native()), values = std::move(arguments),
            shape]() mutable { launch(stream, values, shape); };
  }

 private:
  void launch(CUstream stream, std::vector<Argument>& arguments, const LaunchShape& shape) const {
    std::vector<void*> values(arguments.size());
    for (std::size_t index = 0; index < values.size(); ++index) values[index] = arguments[index].value.data();
    const auto& [grid, block, shared] = shape;
    const CUresult status = cu_.LaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1],
                                             block[2], shared, stream, values.data(), nullptr);
    if (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
      throw Unsupported("the device refuses this grid, block or amount of shared memory");
    }
    cu_.check(status, "launch the kernel");
  }

  cuda::ModuleApi cu_;
  std::vector<Parameter> parameters_;
  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
  int max_block_ = 0;
};

class CudaUserProgram : public UserProgram {
 public:
  CudaUserProgram(UserSource source, int architecture)
      : source_(std::move(source)), architecture_(architecture) {}

  std::vector<std::string> kernel_names() const override { return {source_.kernel}; }
  std::unique_ptr<UserKernel> kernel(const std::string& /*name*/) override {
    return std::make_unique<CudaUserKernel>(cuda::compile_with_nvrtc(source_, architecture_));
  }

 private:
  UserSource source_;
  int architecture_;
};

}  // namespace

std::unique_ptr<UserProgram> compile_cuda_program(Queue& /*queue*/, const UserSource& source) {
  int device = 0;
  cuda::check(cudaGetDevice(&device), "find the current device");
  const int architecture = cuda::attribute(cudaDevAttrComputeCapabilityMajor, device) * 10 +
                           cuda::attribute(cudaDevAttrComputeCapabilityMinor, device);
  return std::make_unique<CudaUserProgram>(source, architecture);
}

}  // namespace headroom

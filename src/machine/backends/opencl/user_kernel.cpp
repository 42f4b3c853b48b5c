#include "machine/backends/user_kernel.hpp"

#include "analysis/model/text.hpp"
#include "machine/backends/opencl/queue.hpp"
#include "machine/backends/opencl/simulation.hpp"
#include "machine/backends/opencl/user_program.hpp"

namespace headroom {
namespace opencl {
namespace {

/// A kernel takes no offset, so the rest of the buffer becomes a buffer of its own.
Owned<cl_mem> from_offset(Span span) {
  auto* const whole = static_cast<cl_mem>(span.buffer->native());
  std::size_t size = 0;
  check(cl().GetMemObjectInfo(whole, CL_MEM_SIZE, sizeof size, &size, nullptr), "describe a buffer");
  const cl_buffer_region region{span.offset, size - span.offset};
  return create("make a sub-buffer", cl().CreateSubBuffer, whole, cl_mem_flags{0},
                cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, static_cast<const void*>(&region));
}

/// A kernel object of its own, so that its arguments are set once.
struct BoundKernel {
  Owned<cl_kernel> kernel;
  std::vector<Owned<cl_mem>> buffers;

  void set(cl_uint index, const Argument& argument) {
    cl_int status = CL_SUCCESS;
    if (argument.buffer.buffer != nullptr) {
      cl_mem memory = buffers.emplace_back(from_offset(argument.buffer)).get();
      status = cl().SetKernelArg(kernel.get(), index, sizeof(cl_mem), &memory);
    } else if (argument.value.empty()) {
      status = cl().SetKernelArg(kernel.get(), index, argument.local_bytes, nullptr);
    } else {
      status = cl().SetKernelArg(kernel.get(), index, argument.value.size(), argument.value.data());
    }
    check(status, "set the kernel's argument");
  }
};

template <class... Arguments>
cl_int enqueue_or_refuse(Arguments... arguments) {
  const cl_int status = cl().EnqueueNDRangeKernel(arguments...);
  if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
      status == CL_INVALID_GLOBAL_WORK_SIZE || status == CL_OUT_OF_RESOURCES) {
    throw Unsupported("the device refuses this range, work group or amount of local memory");
  }
  return status;
}

class OpenClUserProgram : public UserProgram {
 public:
  OpenClUserProgram(cl_command_queue queue, UserSource source)
      : queue_(queue), source_(std::move(source)), program_(build_user_program(queue, source_)) {}

  std::vector<std::string> kernel_names() const override {
    std::size_t length = 0;
    cl().GetProgramInfo(program_.get(), CL_PROGRAM_KERNEL_NAMES, 0, nullptr, &length);
    std::string names(length, '\0');
    cl().GetProgramInfo(program_.get(), CL_PROGRAM_KERNEL_NAMES, length, names.data(), nullptr);
    return trim(names.c_str()).empty() ? std::vector<std::string>() : split(names.c_str(), ';');
  }

  std::unique_ptr<UserKernel> kernel(const std::string& name) override;

  cl_program get() const { return program_.get(); }
  const Simulation& simulation() {
    if (refusal_) throw CannotCount(*refusal_);
    try {
      if (!simulation_) simulation_.emplace(source_.path, full_text(source_), build_options(source_));
    } catch (const CannotCount& refusal) {
      refusal_ = refusal.what();
      throw;
    }
    return *simulation_;
  }

 private:
  cl_command_queue queue_;
  UserSource source_;
  Owned<cl_program> program_;
  std::optional<Simulation> simulation_;
  std::optional<std::string> refusal_;
};

class OpenClUserKernel : public UserKernel {
 public:
  OpenClUserKernel(OpenClUserProgram& program, std::string name, cl_command_queue queue,
                   const UserSource& source)
      : name_(std::move(name)), program_(program) {
    const auto kernel = create("find the kernel", cl().CreateKernel, program_.get(), name_.c_str());
    parameters_ = read_parameters(kernel.get(), queue, source);
    auto* device = queue_value<cl_device_id>(queue, CL_QUEUE_DEVICE);
    cl().GetKernelWorkGroupInfo(kernel.get(), device, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_block_,
                                &max_block_, nullptr);
    // NVIDIA's driver says 256 of kernels that run in groups of 1024. A launch that is too large is refused.
    if (max_block_ >= 256) max_block_ = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    cl().GetKernelWorkGroupInfo(kernel.get(), device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required_,
                                required_.data(), nullptr);
  }

  const std::vector<Parameter>& parameters() const override { return parameters_; }
  std::uint64_t max_block() const override { return max_block_; }
  std::optional<Dimensions> required_block() const override {
    return required_[0] == 0 ? std::nullopt
                             : std::optional(Dimensions{required_[0], required_[1], required_[2]});
  }

  std::optional<IndexUse> index_use() override {
    try {
      return program_.simulation().index_use(name_);
    } catch (const CannotCount&) {
      return std::nullopt;
    }
  }

  CountOutcome count(Queue& /*queue*/, const std::vector<Argument>& arguments, const LaunchShape& shape,
                     double most_effort, Tally& tally) override {
    return program_.simulation().count(name_, arguments, shape, most_effort, tally);
  }

  Work bind(Queue& queue, std::vector<Argument> arguments, const LaunchShape& shape) override {
    const auto bound = std::make_shared<BoundKernel>();
    bound->kernel = create("find the kernel", cl().CreateKernel, program_.get(), name_.c_str());
    for (cl_uint index = 0; index < arguments.size(); ++index) bound->set(index, arguments[index]);
    std::array<std::size_t, 3> items{};
    std::array<std::size_t, 3> group{};
    for (std::size_t side = 0; side < items.size(); ++side) {
      group[side] = shape.block[side];
      items[side] = shape.grid[side] * shape.block[side];
    }
    const cl_uint dimensions = items[2] > 1 ? 3 : items[1] > 1 ? 2 : 1;
    return [commands = &dynamic_cast<CommandQueue&>(queue), bound, dimensions, items, group] {
      const auto enqueue = [](auto... values) { return enqueue_or_refuse(values...); };
      commands->enqueue("launch the kernel", enqueue, bound->kernel.get(), dimensions, nullptr, items.data(),
                        group.data());
    };
  }

 private:
  std::string name_;
  OpenClUserProgram& program_;
  std::vector<Parameter> parameters_;
  std::size_t max_block_ = 1;
  std::array<std::size_t, 3> required_{};
};

std::unique_ptr<UserKernel> OpenClUserProgram::kernel(const std::string& name) {
  return std::make_unique<OpenClUserKernel>(*this, name, queue_, source_);
}

}  // namespace
}  // namespace opencl

std::unique_ptr<UserProgram> compile_opencl_program(Queue& queue, const UserSource& source) {
  return std::make_unique<opencl::OpenClUserProgram>(static_cast<cl_command_queue>(queue.native()), source);
}

}  // namespace headroom

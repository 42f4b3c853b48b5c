#include "machine/collectors/injected/opencl/kernel_arguments.hpp"

#include <algorithm>
#include <cstring>

namespace headroom::spool {
namespace {

/// Most drivers tell only if the program was built with -cl-kernel-arg-info.
bool is_const(cl_kernel kernel, cl_uint index) {
  cl_kernel_arg_type_qualifier qualifier = 0;
  if (driver().clGetKernelArgInfo != nullptr)
    driver().clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifier, &qualifier,
                                nullptr);
  return (qualifier & CL_KERNEL_ARG_TYPE_CONST) != 0;
}

// These bound the collector's memory and the spool.
constexpr std::size_t most_series = 64;
constexpr int most_grids_of_a_kernel = 8;
constexpr std::size_t longest_source = std::size_t{1} << 20;
constexpr std::size_t longest_value = 4096;
constexpr std::size_t longest_piece = 8192;

/// The answer to one of OpenCL's questions, without its final zero.
template <class Ask>
std::string asked_text(Ask ask) {
  std::size_t size = 0;
  if (ask(0, nullptr, &size) != CL_SUCCESS || size <= 1) return "";
  std::string text(size, '\0');
  ask(size, text.data(), nullptr);
  text.pop_back();
  return text;
}

std::string options_of(cl_program program) {
  std::array<cl_device_id, 64> devices = {};
  driver().clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices.data(), nullptr);
  return asked_text([&](std::size_t size, void* text, std::size_t* needed) {
    return driver().clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_OPTIONS, size, text, needed);
  });
}

void write_part(Writer& writer, LaunchPart part, std::string_view text, std::uint64_t bytes = 0,
                std::uint32_t first = 0) {
  Record record = timed_record(Kind::launch_part, part, 0, 0, first);
  record.amount = bytes;
  do {
    record.name = writer.intern(text.substr(0, longest_piece));
    writer.write(record);
    text.remove_prefix(std::min(text.size(), longest_piece));
  } while (!text.empty());
}

}  // namespace

std::string source_of(cl_program program) {
  return asked_text([&](std::size_t size, void* text, std::size_t* needed) {
    return driver().clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, text, needed);
  });
}

void KernelArguments::add_memory(cl_mem memory) {
  std::size_t bytes = 0;
  cl_mem_flags flags = 0;
  driver().clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  driver().clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
  memories_[memory] = {memory, bytes, (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0};
}

void KernelArguments::set_value(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  // OpenCL does not say whether a value of this size is a number or an object, so it is only looked up.
  cl_mem memory = nullptr;
  if (value != nullptr && size == sizeof(void*)) std::memcpy(&memory, value, size);
  const auto known = memories_.find(memory);
  Argument& argument = kernels_[kernel].arguments[index];
  argument = known == memories_.end() ? Argument() : known->second;
  if (value == nullptr) argument.local_bytes = size;
  if (value != nullptr && argument.memory == nullptr)
    argument.value.assign(static_cast<const char*>(value), std::min(size, longest_value));
  if (argument.memory != nullptr && !argument.one_way) argument.one_way = is_const(kernel, index);
}

BufferBytes KernelArguments::bytes_of(cl_kernel kernel, const std::map<cl_uint, Argument>& arguments) {
  cl_uint count = 0;
  driver().clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  const auto end = arguments.lower_bound(count);
  if (static_cast<cl_uint>(std::distance(arguments.begin(), end)) != count) return {};
  BufferBytes bytes;
  for (auto each = arguments.begin(); each != end; ++each) {
    const Argument& argument = each->second;
    const auto same = [&](const auto& other) { return other.second.memory == argument.memory; };
    if (std::any_of(arguments.begin(), each, same)) continue;
    const bool one_way = argument.one_way && std::none_of(std::next(each), end, same);
    bytes.once += argument.bytes;
    bytes.most += argument.bytes * (one_way ? 1 : 2);
  }
  return bytes;
}

/// A series is described at its first launch, and at its 2nd, 4th, 8th and so on if its values have changed.
bool KernelArguments::describe(cl_kernel kernel, const Record& work, const LaunchRange& range,
                               Writer& writer) {
  const auto key = std::tuple(work.name, work.amount, work.extra);
  if (series_.count(key) == 0) {
    if (series_.size() == most_series || grids_of_name_[work.name] == most_grids_of_a_kernel) return false;
    ++grids_of_name_[work.name];
  }
  Series& series = series_[key];
  const std::uint64_t launch = ++series.launches;
  if ((launch & (launch - 1)) != 0) return false;
  const std::map<cl_uint, Argument>& arguments = kernels_[kernel].arguments;
  const std::string sides(reinterpret_cast<const char*>(&range), sizeof range);
  std::string values = sides;
  for (const auto& each : arguments) values += each.second.value;
  if (values == series.described) return false;
  series.described = values;

  cl_program program = nullptr;
  cl_uint count = 0;
  driver().clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(void*), &program, nullptr);
  driver().clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  const std::string source = source_of(program);
  if (source.empty() || source.size() > longest_source) return false;
  write_part(writer, LaunchPart::range, sides);
  write_part(writer, LaunchPart::options, options_of(program));
  write_part(writer, LaunchPart::source, source);
  for (auto each = arguments.begin(); each != arguments.lower_bound(count); ++each) {
    const Argument& argument = each->second;
    const auto same = [&](const auto& other) { return other.second.memory == argument.memory; };
    const LaunchPart part = argument.memory != nullptr ? LaunchPart::buffer
                            : argument.value.empty()   ? LaunchPart::local_memory
                                                       : LaunchPart::value;
    write_part(writer, part, argument.value, argument.bytes + argument.local_bytes,
               std::find_if(arguments.begin(), arguments.end(), same)->first);
  }
  return true;
}

void KernelArguments::add_launch(cl_kernel kernel, const Record& work, const LaunchRange& range,
                                 Writer& writer) {
  Kernel& known = kernels_[kernel];
  const BufferBytes bytes = bytes_of(kernel, known.arguments);
  const bool described = bytes.once >= least_judged_buffers && describe(kernel, work, range, writer);
  const auto launch = std::tuple(work.name, work.amount, std::uint64_t{work.extra}, bytes.once, bytes.most);
  if (launch == known.last_launch && !described) return;
  known.last_launch = launch;
  Record record = work;
  record.kind = Kind::buffers;
  record.start = static_cast<Nanos>(bytes.once);
  record.end = static_cast<Nanos>(bytes.most);
  writer.write(record);
}

}  // namespace headroom::spool

#include "machine/backends/opencl/user_program.hpp"

#include <algorithm>
#include <map>

#include "analysis/model/text.hpp"
#include "machine/system/compile_failure.hpp"

namespace headroom::opencl {
namespace {

/// Drivers compile a copy under a name of their own, such as "<kernel>" or a temporary file's.
std::string with_users_path(const std::string& log, const UserSource& source) {
  std::vector<std::string> lines = split(trim(log), '\n');
  for (std::string& line : lines) {
    for (const std::string_view copy : {"<kernel>", "<source>", "tempfile"}) {
      const std::size_t at = line.find(copy);
      if (at == std::string::npos) continue;
      const std::size_t start = line.rfind(' ', at) + 1;
      line.replace(start, line.find(':', at) - start, source.path);
    }
  }
  return join(lines, "\n");
}

/// The three integers that `statements` leave in `answers`; empty if they do not compile.
std::optional<std::array<cl_int, 3>> ask_compiler(cl_command_queue queue, const UserSource& source,
                                                  const std::string& statements) {
  Owned<cl_program> program;
  try {
    program = build_user_program(
        queue, source,
        fmt::format("__kernel void headroom_probe(__global int* answers) {{ {} }}", statements));
  } catch (const InputError&) {
    return std::nullopt;
  }
  std::array<cl_int, 3> answers{};
  const auto kernel = create("find a kernel", cl().CreateKernel, program.get(), "headroom_probe");
  const auto buffer =
      create("allocate a buffer", cl().CreateBuffer, queue_value<cl_context>(queue, CL_QUEUE_CONTEXT),
             cl_mem_flags{CL_MEM_READ_WRITE}, sizeof answers, nullptr);
  cl_mem memory = buffer.get();
  const std::size_t one = 1;
  check(cl().SetKernelArg(kernel.get(), 0, sizeof(cl_mem), &memory), "set a kernel's argument");
  check(cl().EnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
        "launch a kernel");
  check(
      cl().EnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof answers, answers.data(), 0, nullptr, nullptr),
      "read a buffer");
  return answers;
}

std::optional<ValueType> users_type(const std::string& name, cl_command_queue queue,
                                    const UserSource& source) {
  const std::string size = fmt::format("answers[0] = sizeof({});", name);
  if (const auto scalar = ask_compiler(
          queue, source,
          fmt::format("{0} answers[1] = ({1})0.5f > 0; answers[2] = ({1})-1 < 0;", size, name))) {
    const auto [bytes, has_fraction, has_sign] = *scalar;
    return ValueType{has_fraction != 0 ? Scalar::floating
                     : has_sign != 0   ? Scalar::signed_integer
                                       : Scalar::unsigned_integer,
                     bytes, bytes};
  }
  const auto other = ask_compiler(queue, source, size);
  return other ? std::optional(ValueType{Scalar::opaque, 1, other->front()}) : std::nullopt;
}

template <class Value>
Value argument_value(cl_kernel kernel, cl_uint index, cl_kernel_arg_info which) {
  Value value{};
  check(cl().GetKernelArgInfo(kernel, index, which, sizeof value, &value, nullptr),
        "describe the kernel's parameters");
  return value;
}

std::string argument_text(cl_kernel kernel, cl_uint index, cl_kernel_arg_info which) {
  return argument_value<std::array<char, 1024>>(kernel, index, which).data();
}

}  // namespace

/// Macros go into the text, since drivers differ in how they split and unquote options.
std::string full_text(const UserSource& source, const std::string& appended) {
  return fmt::format("{}#line 1\n{}\n{}", source.macros, source.code, appended);
}

std::optional<ValueType> built_in_type(std::string name) {
  static const std::map<std::string, std::pair<Scalar, int>> scalars = {
      {"half", {Scalar::floating, 2}},           {"float", {Scalar::floating, 4}},
      {"double", {Scalar::floating, 8}},         {"char", {Scalar::signed_integer, 1}},
      {"short", {Scalar::signed_integer, 2}},    {"int", {Scalar::signed_integer, 4}},
      {"long", {Scalar::signed_integer, 8}},     {"uchar", {Scalar::unsigned_integer, 1}},
      {"ushort", {Scalar::unsigned_integer, 2}}, {"uint", {Scalar::unsigned_integer, 4}},
      {"ulong", {Scalar::unsigned_integer, 8}},  {"void", {Scalar::unsigned_integer, 1}}};
  if (starts_with(name, "unsigned ")) name.replace(1, 8, "");
  if (starts_with(name, "atomic_")) name.erase(0, 7);
  for (const int width : {1, 2, 3, 4, 8, 16}) {
    const std::string suffix = width == 1 ? "" : std::to_string(width);
    const auto found =
        ends_with(name, suffix) ? scalars.find(name.substr(0, name.size() - suffix.size())) : scalars.end();
    if (found == scalars.end()) continue;
    const auto [scalar, bytes] = found->second;
    return ValueType{scalar, bytes, bytes * (width == 3 ? 4 : width)};
  }
  return std::nullopt;
}

std::string build_options(const UserSource& source) {
  std::string options = "-cl-kernel-arg-info";
  for (const std::string& folder : source.include_folders)
    options += fmt::format(" -I {1}{0}{1}", folder, contains(folder, " ") ? "\"" : "");
  return options;
}

Owned<cl_program> build_user_program(cl_command_queue queue, const UserSource& source,
                                     const std::string& appended) {
  const std::string code = full_text(source, appended);
  const char* start = code.c_str();
  auto* device = queue_value<cl_device_id>(queue, CL_QUEUE_DEVICE);
  auto program = create("load a program", cl().CreateProgramWithSource,
                        queue_value<cl_context>(queue, CL_QUEUE_CONTEXT), 1U, &start, nullptr);
  const cl_int status =
      cl().BuildProgram(program.get(), 1, &device, build_options(source).c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  std::size_t length = 0;
  cl().GetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &length);
  std::string log(length, '\0');
  cl().GetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, length, log.data(), nullptr);
  if (trim(log.c_str()).empty()) check(status, "build the program");
  throw compile_failure(source.path, with_users_path(log.c_str(), source));
}

std::vector<Parameter> read_parameters(cl_kernel kernel, cl_command_queue queue, const UserSource& source) {
  cl_uint count = 0;
  check(cl().GetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
        "count the kernel's parameters");
  std::vector<Parameter> parameters;
  std::map<std::string, std::optional<ValueType>> types;
  for (cl_uint index = 0; index < count; ++index) {
    Parameter parameter{argument_text(kernel, index, CL_KERNEL_ARG_NAME),
                        argument_text(kernel, index, CL_KERNEL_ARG_TYPE_NAME)};
    const std::string element(trim(parameter.type.substr(0, parameter.type.find('*'))));
    const auto space =
        argument_value<cl_kernel_arg_address_qualifier>(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const auto qualifiers =
        argument_value<cl_kernel_arg_type_qualifier>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    parameter.read_only =
        space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
    if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      parameter.passing = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Passing::local_memory : Passing::buffer;
    }
    const bool is_object =
        element == "sampler_t" || (starts_with(element, "image") && ends_with(element, "_t"));
    if (!is_object && types.count(element) == 0) {
      types[element] = built_in_type(element) ? built_in_type(element) : users_type(element, queue, source);
    }
    if (!types[element] || std::count(parameter.type.begin(), parameter.type.end(), '*') > 1)
      parameter.passing = Passing::unsupported;
    parameter.element = types[element].value_or(ValueType{});
    parameters.push_back(parameter);
  }
  return parameters;
}

}  // namespace headroom::opencl

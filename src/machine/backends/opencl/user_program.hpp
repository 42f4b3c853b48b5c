#pragma once

#include "machine/backends/opencl/api.hpp"
#include "machine/backends/user_kernel.hpp"

namespace headroom::opencl {

/// The source with its macros, and the options that it is built with.
std::string full_text(const UserSource& source, const std::string& appended = "");
std::string build_options(const UserSource& source);

std::optional<ValueType> built_in_type(std::string name);

/// Builds the user's source, with `appended` after it, for the queue's device.
Owned<cl_program> build_user_program(cl_command_queue queue, const UserSource& source,
                                     const std::string& appended = "");

/// The driver names the types; for the user's own, the compiler is asked what they are.
std::vector<Parameter> read_parameters(cl_kernel kernel, cl_command_queue queue, const UserSource& source);

}  // namespace headroom::opencl

#pragma once

// What a framework's profiler adds to a timeline: operators and their inputs, places in the user's code,
// marked steps, and how the recording was made. Whatever repeats from step to step is held once, in a table.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headroom/names.hpp"

namespace headroom {

/// The type of a tensor's elements. All kinds of fp8 are one, as are signed and unsigned integers.
enum class Element {
  unknown,
  boolean,
  int8,
  int16,
  int32,
  int64,
  fp4,
  fp8,
  fp16,
  bf16,
  fp32,
  fp64,
  complex32,
  complex64,
  complex128
};
constexpr EnumNames<15> enum_names(Element /*tag*/) {
  return {"unknown", "bool", "int8", "int16", "int32",     "int64",     "fp4",       "fp8",
          "fp16",    "bf16", "fp32", "fp64",  "complex32", "complex64", "complex128"};
}

/// 0 for `unknown`. PyTorch's shapes count fp4 in pairs, so that takes one byte.
int element_bytes(Element element);

struct TracedTensor {
  Element element = Element::unknown;
  std::vector<std::int64_t> shape;    ///< Empty for a tensor of one number.
  std::vector<std::int64_t> strides;  ///< In elements. Empty where they were not recorded.

  double elements() const;
};

/// One argument of an operator, at its place in the operator's schema.
struct OperatorInput {
  /// `none` is None, an undefined tensor, a string, or whatever else the profiler does not describe.
  enum class Kind { none, tensor, tensor_list, scalar, scalar_list };
  friend constexpr EnumNames<5> enum_names(Kind /*tag*/) {
    return {"none", "tensor", "tensor-list", "scalar", "scalar-list"};
  }

  Kind kind = Kind::none;
  /// One for a tensor. A list's have no element type, and are missing if it is long or the trace is old.
  std::vector<TracedTensor> tensors;
  std::vector<double> values;  ///< Of a scalar or a list of them, if recorded. True is 1 and False is 0.
};

/// What the profiler says of a collective, on its operator and on its kernel.
struct TracedCollective {
  std::string name;  ///< As PyTorch has it: "allreduce", "_allgather_base", "all_to_allv", "send".
  Element element = Element::unknown;
  double elements_in = 0;
  double elements_out = 0;
  int group_size = 0;
  std::string group;  ///< The process group's name, which is the same on all its ranks.
};

/// An operator with one set of inputs. Each is listed once, so equal indices mean equal calls.
struct OperatorType {
  std::string name;
  std::vector<OperatorInput> inputs;  ///< Empty where shapes were not recorded.
  bool annotation = false;            ///< A label from `record_function` or NVTX, which does no work itself.
  std::optional<TracedCollective> collective = std::nullopt;
};

/// The innermost place in the user's own code: not in Python's library, PyTorch or an installed package.
/// Where the whole stack is in packages, it is the innermost place outside PyTorch.
struct TracedSource {
  std::string file;
  int line = 0;  ///< 0 where only the function is known. `file` is then the program or library.
  std::string function;
  std::string module;            ///< The innermost `nn.Module`, such as "Linear_3". May be empty.
  bool own = true;               ///< In the user's own code.
  bool function_start = false;   ///< The line is the function's `def`: newer profilers record no other.
  std::string kernel_file = {};  ///< For a native launch: the file that its kernel was compiled in.
};

/// `none` is Headroom's own collectors.
enum class Profiler { none, pytorch, nsight_systems };
constexpr EnumNames<3> enum_names(Profiler /*tag*/) { return {"none", "pytorch", "nsight-systems"}; }

/// How a trace was recorded. The options are read from its contents, as old traces do not state them.
struct Recording {
  Profiler profiler = Profiler::none;
  bool rocm = false;    ///< HIP mirrors CUDA, so its devices have `Api::cuda`.
  bool shapes = false;  ///< `record_shapes`
  bool stacks = false;  ///< `with_stack`
  bool memory = false;  ///< `profile_memory`
  /// Each operator recorded its own stack, as before PyTorch 1.12. Later ones trace every Python call.
  bool stack_per_operator = false;
  bool file_cut_off = false;  ///< The file ends early, and what came before that was read.
  std::optional<int> rank;
  std::optional<int> world_size;
  double most_allocated = 0;  ///< The bytes of tensors on one GPU, by the records of `profile_memory`.
};

}  // namespace headroom

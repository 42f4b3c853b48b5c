#pragma once

// Which buffers and images each kernel is given, since their sizes bound what it can move, and its other
// arguments, with which it can be counted afterwards.

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "analysis/model/recorded_launch.hpp"
#include "machine/collectors/injected/opencl/loader.hpp"
#include "machine/collectors/injected/spool_writer.hpp"

namespace headroom::spool {

/// Both are 0 where an argument's size is not known.
struct BufferBytes {
  std::uint64_t once = 0;
  std::uint64_t most = 0;  ///< With those that the kernel may both read and write counted twice.
};

/// Empty for a program that was made from a binary.
std::string source_of(cl_program program);

/// Nothing is forgotten when it is released: a new object at the same address replaces it.
class KernelArguments {
 public:
  void add_memory(cl_mem memory);
  void set_value(cl_kernel kernel, cl_uint index, std::size_t size, const void* value);
  /// An argument that leads to memory of unknown size.
  void set_unbounded(cl_kernel kernel, cl_uint index) { kernels_[kernel].arguments.erase(index); }
  /// Records what the kernel of `work` is launched with. A loop's launches add few records.
  void add_launch(cl_kernel kernel, const Record& work, const LaunchRange& range, Writer& writer);

 private:
  struct Argument {
    cl_mem memory = nullptr;  ///< Null for a plain value.
    std::size_t bytes = 0;
    bool one_way = false;
    std::string value = {};  ///< Of a plain value.
    std::size_t local_bytes = 0;
  };
  /// The launches of one kernel and grid.
  struct Series {
    std::uint64_t launches = 0;
    std::string described;  ///< The values with which it was last described.
  };
  struct Kernel {
    std::map<cl_uint, Argument> arguments;
    std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t> last_launch;
  };

  static BufferBytes bytes_of(cl_kernel kernel, const std::map<cl_uint, Argument>& arguments);
  bool describe(cl_kernel kernel, const Record& work, const LaunchRange& range, Writer& writer);

  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>, Series> series_;
  std::unordered_map<std::uint32_t, int> grids_of_name_;
  std::unordered_map<cl_mem, Argument> memories_;
  std::unordered_map<cl_kernel, Kernel> kernels_;
};

}  // namespace headroom::spool

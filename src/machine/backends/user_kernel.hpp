#pragma once

// A kernel of the user's, compiled at run time.

#include <array>

#include "analysis/model/kernel_counts.hpp"
#include "machine/backends/device.hpp"

namespace headroom {

enum class Scalar { opaque, floating, signed_integer, unsigned_integer };

/// A `float4` is 16 bytes in floating lanes of 4. A struct's lanes are opaque.
struct ValueType {
  Scalar scalar = Scalar::opaque;
  int lane_bytes = 1;
  int bytes = 1;

  int lanes() const { return bytes / lane_bytes; }
  bool is_integer() const { return scalar == Scalar::signed_integer || scalar == Scalar::unsigned_integer; }
};

enum class Passing { value, buffer, local_memory, unsupported };

struct Parameter {
  std::string name;  ///< Empty where the compiler does not tell, as is `type`.
  std::string type;
  Passing passing = Passing::value;
  bool read_only = false;
  ValueType element;  ///< The value's type, or what the pointer points to.
};

struct UserSource {
  std::string path;
  std::string code;
  std::string kernel;  ///< `--name` as typed; empty for all.
  std::string macros;  ///< The #define lines of the command line.
  std::vector<std::string> include_folders;
};

using Dimensions = std::array<std::uint64_t, 3>;

constexpr std::uint64_t volume(const Dimensions& sides) { return sides[0] * sides[1] * sides[2]; }

struct LaunchShape {
  Dimensions grid{1, 1, 1};  ///< In blocks.
  Dimensions block{1, 1, 1};
  std::size_t shared_bytes = 0;  ///< CUDA's dynamic shared memory.
};

/// The members that its parameter's `passing` names.
struct Argument {
  std::vector<unsigned char> value;
  Span buffer;  ///< Its offset is a multiple of 4 KiB.
  std::size_t local_bytes = 0;
  // For a count: how far a buffer goes from `buffer`, and the data that repeat through it.
  std::size_t buffer_bytes = 0;
  std::vector<unsigned char> pattern;
};

/// What the compiled code asks of its launch.
struct IndexUse {
  int thread_axes = 0;  ///< 2 if the last side of the thread's index that it reads is y; 0 if it reads none.
  int block_axes = 0;
  bool grid_size = false;
  bool dynamic_shared = false;
};

/// How the file's host code launches the kernel.
struct OwnLaunch {
  std::optional<Dimensions> block;
  std::vector<std::optional<double>> arguments;  ///< Those that are constants, by parameter; or empty.
  SourceLine source;
};

enum class CountEnd {
  finished,
  too_long,        ///< It needs more effort than was allowed, or never ends.
  shared_overrun,  ///< It went outside its shared or local memory.
  wild_access,     ///< It used an address that is near no buffer.
  misaligned,      ///< It used an address that is no multiple of the access's width.
  assertion,       ///< It reached a trap or a failing assertion, as at a barrier for the whole grid.
};

struct CountOutcome {
  CountEnd end = CountEnd::finished;
  double effort = 0;  ///< What it took. 1 is what a back end can count in about a second.
};

class Tally;

/// It must not outlive its program.
class UserKernel {
 public:
  UserKernel() = default;
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;
  virtual ~UserKernel() = default;

  virtual const std::vector<Parameter>& parameters() const = 0;
  /// The most threads in a block that its registers and attributes allow.
  virtual std::uint64_t max_block() const = 0;
  virtual std::optional<Dimensions> required_block() const { return std::nullopt; }
  virtual std::optional<OwnLaunch> own_launch() const { return std::nullopt; }
  /// Empty where only the source's text can tell.
  virtual std::optional<IndexUse> index_use() { return std::nullopt; }
  /// The file that holds its body, if that is not the user's own.
  virtual std::string defined_in() const { return ""; }
  /// Adds what the compiler knows of a launch in this shape: its resources, and the code's length.
  virtual void add_resources(const LaunchShape& /*shape*/, KernelCounts& /*counts*/) const {}
  /// Whether `count` has run on the device itself, so that what was too long for it is no small launch.
  virtual bool counts_on_device() const { return false; }
  /// The result queues one launch, and throws Unsupported if the device refuses its shape.
  virtual Work bind(Queue& queue, std::vector<Argument> arguments, const LaunchShape& shape) = 0;
  /// Runs a copy of the kernel once, and tells `tally` all that it does. An access outside a buffer is told
  /// but does no harm, so any guess may be counted. Throws CannotCount.
  virtual CountOutcome count(Queue& /*queue*/, const std::vector<Argument>& /*arguments*/,
                             const LaunchShape& /*shape*/, double /*most_effort*/, Tally& /*tally*/);
};

/// This kernel cannot be counted here, for the reason in the message. Trial runs take its place.
class CannotCount : public Unsupported {
 public:
  using Unsupported::Unsupported;
};

inline CountOutcome UserKernel::count(Queue&, const std::vector<Argument>&, const LaunchShape&, double,
                                      Tally&) {
  throw CannotCount("this back end does not count");
}

/// A compiled file. It must not outlive the device that it was compiled for.
class UserProgram {
 public:
  UserProgram() = default;
  UserProgram(const UserProgram&) = delete;
  UserProgram& operator=(const UserProgram&) = delete;
  virtual ~UserProgram() = default;

  /// All its kernels as the compiler names them, such as "filters::blur<float>", in the file's order.
  virtual std::vector<std::string> kernel_names() const = 0;
  virtual std::unique_ptr<UserKernel> kernel(const std::string& name) = 0;
  /// What the answer should say of how it was compiled.
  virtual std::vector<std::string> notes() const { return {}; }
};

// Each compiles for the device of one of its back end's queues. A failure is an InputError made by
// `compile_failure`.
std::unique_ptr<UserProgram> compile_cuda_program(Queue& queue, const UserSource& source);
std::unique_ptr<UserProgram> compile_opencl_program(Queue& queue, const UserSource& source);

}  // namespace headroom

#pragma once

// Counting an OpenCL kernel with Oclgrind, which runs in a program of its own.

#include "machine/backends/opencl/simulator/protocol.hpp"
#include "machine/backends/user_kernel.hpp"

namespace headroom::opencl {

/// Some of a launch's groups, to count in place of all.
struct GroupSample {
  std::vector<std::uint64_t> numbers;  ///< They run in this order until the effort is spent.
  Dimensions global_offset{};
  std::uint64_t completed = 0;  ///< Set by the count.
};

/// A program as Oclgrind has compiled it. Each member throws CannotCount.
class Simulation {
 public:
  /// The code's own lines are told as those of `path`.
  Simulation(std::string path, const std::string& code, const std::string& options);

  IndexUse index_use(const std::string& kernel) const;
  /// A struct's size is not known.
  std::vector<Parameter> parameters(const std::string& kernel) const;
  CountOutcome count(const std::string& kernel, const std::vector<Argument>& arguments,
                     const LaunchShape& shape, double most_effort, Tally& tally,
                     GroupSample* sample = nullptr) const;

 private:
  const simulator::CompiledKernel& find(const std::string& kernel) const;

  std::string path_;
  simulator::Compiled compiled_;
};

}  // namespace headroom::opencl

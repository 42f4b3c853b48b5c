#pragma once

// One kernel of a module that the driver has loaded.

#include "machine/backends/cuda/module.hpp"
#include "machine/backends/user_kernel.hpp"

namespace headroom::cuda {

class LoadedKernel {
 public:
  /// `image` is machine code or PTX. `quick` leaves most optimisations out of the latter.
  LoadedKernel(const std::string& image, const std::string& symbol, bool quick);

  /// What the driver said as it compiled the PTX.
  const std::string& report() const { return report_; }
  int attribute(CUfunction_attribute which) const;
  void* variable(const char* name) const;
  /// As `UserKernel::bind`.
  Work bind(Queue& queue, std::vector<Argument> arguments, const LaunchShape& shape) const;

 private:
  ModuleApi cu_;
  std::string report_;
  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
};

}  // namespace headroom::cuda

#pragma once

// Runs the instrumented copy of a kernel.

#include "machine/backends/cuda/loaded_kernel.hpp"
#include "machine/backends/cuda/ptx/recording.hpp"
#include "machine/backends/cuda/runtime.hpp"

namespace headroom::cuda {

/// Where the copies of one file's kernels log their accesses.
class AccessLog {
 public:
  /// Empties it for a launch, and gives it about so many records. With too few for that, the depth is 0.
  ptx::Control start(Queue& queue, const LaunchShape& shape, double records);
  /// They last until the next call.
  std::vector<const ptx::Record*> fetch(const ptx::Control& control);
  /// The share of the log that the last launch spanned, times the records that a log should hold.
  double span() const { return span_; }

 private:
  void allocate();

  Owned<void*, cudaFree> device_;
  std::unique_ptr<ptx::Record[]> host_;
  std::size_t capacity_ = 0;
  double span_ = 0;
};

class Counter {
 public:
  /// `image` is what `copy` was assembled to, or its text. `files` are its module's.
  Counter(ptx::Instrumented copy, const std::string& image, std::vector<std::string> files);

  /// As `UserKernel::count`.
  CountOutcome count(Queue& queue, const std::vector<Argument>& arguments, const LaunchShape& shape,
                     double most_effort, AccessLog& log, Tally& tally) const;

 private:
  ptx::Instrumented copy_;
  LoadedKernel loaded_;
  std::vector<std::string> files_;
};

}  // namespace headroom::cuda

#pragma once

// A kernel's counts at any size, from those at a few small ones.

#include "analysis/model/kernel_counts.hpp"
#include "machine/kernel/scaling_law.hpp"

namespace headroom {

class ScaledCounts {
 public:
  /// One `counts` for each of `sizes`, as `fit_law` takes them.
  ScaledCounts(const std::vector<Extents>& sizes, std::vector<KernelCounts> counts);

  /// Whether the laws held for nearly all the instructions and requests.
  bool holds() const { return holds_; }
  bool grows() const { return instructions_.degree() > 0; }
  double instructions_at(const Extents& size) const { return instructions_.at(size); }
  const KernelCounts& largest() const { return largest_; }
  KernelCounts at(const Extents& size) const;

 private:
  KernelCounts largest_;
  Law instructions_;
  std::vector<Law> laws_;  ///< In the order in which the counts are visited.
  bool holds_ = true;
};

double all_instructions(const KernelCounts& counts);
bool has_barriers(const KernelCounts& counts);

/// Multiplies all that grows with the number of blocks.
void multiply_counts(KernelCounts& counts, double factor);

}  // namespace headroom

#pragma once

// An answer holds one kernel or several, under different names.

#include <vector>

#include "analysis/model/answer.hpp"

namespace headroom {

inline std::vector<const KernelSummary*> kernels_of(const Answer& answer) {
  std::vector<const KernelSummary*> all;
  if (answer.kernel) all.push_back(&*answer.kernel);
  for (const KernelSummary& kernel : answer.kernels) all.push_back(&kernel);
  return all;
}

}  // namespace headroom

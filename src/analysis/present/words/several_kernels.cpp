// The kernels of one file in one answer.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/present/words/words.hpp"

namespace headroom {

Answer side_by_side(std::vector<Answer> answers) {
  if (answers.size() == 1) return std::move(answers.front());
  Answer all;
  for (Answer& one : answers) {
    if (all.devices.empty() || (all.devices.front().results.empty() && !one.devices.empty()))
      all.devices = std::move(one.devices);
    all.partial = all.partial || one.partial;
    all.verdicts.push_back(std::move(one.verdicts.front()));
    KernelSummary& kernel = all.kernels.emplace_back(std::move(*one.kernel));
    kernel.findings = std::move(one.findings);
    kernel.notes = std::move(one.notes);
  }
  all.summary = summarise(all);
  return all;
}

}  // namespace headroom

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/model/kernel_summary.hpp"
#include "analysis/model/prediction.hpp"
#include "analysis/model/profile.hpp"
#include "analysis/model/run_summary.hpp"
#include "headroom/verdict.hpp"

namespace headroom {

/// What `explain`, `run` and `kernel` give: the "headroom-verdicts" document.
struct Answer {
  std::string summary;                 ///< The whole answer in a sentence.
  std::vector<DeviceProfile> devices;  ///< With their results, so that a report can draw the ceilings.
  std::vector<Verdict> verdicts;
  std::vector<Finding> findings;   ///< On the whole series, program or machine.
  std::vector<std::string> notes;  ///< How the input was read, and what was assumed.
  std::optional<RunSummary> run;
  std::optional<KernelSummary> kernel;
  bool partial = false;
  std::vector<Prediction> predictions = {};  ///< These two are from `run --predict`.
  std::string prediction_summary = {};
  std::vector<KernelSummary> kernels =
      {};  ///< In place of `kernel` where there are several: one for each verdict.
};

}  // namespace headroom

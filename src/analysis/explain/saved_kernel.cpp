#include "analysis/explain/saved_kernel.hpp"

#include <algorithm>

#include "analysis/model/kernel_counts.hpp"
#include "analysis/model/kernels_of.hpp"
#include "analysis/predict/parts.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace {

bool can_be_judged(const KernelSummary& kernel) {
  return kernel.counts && !kernel.sweep.empty() && kernel.sweep.back().tuned > Seconds(0) &&
         kernel.sweep.back().warm > Seconds(0) && kernel.sweep.back().bytes > Bytes(0);
}

Verdict verdict_on(const KernelSummary& kernel, const DeviceProfile& device) {
  const SweepPoint& point = kernel.sweep.back();
  Observation seen;
  seen.label = kernel.name;
  seen.bytes = point.bytes;
  seen.time = point.warm;
  seen.timing = Timing::device;
  seen.timed_by_headroom = true;
  seen.counts = kernel.counts;
  if (const int block = kernel.counts->resources.block; block > 0) {
    seen.block = block;
    seen.grid = std::ceil(kernel.counts->threads / block);
  }
  const Seconds fixed = std::min(*point.tuned, fixed_cost(Op::kernel, Timing::device, device).time.middle());
  return worded(
      judge(seen, device,
            of_yardstick(kernel.tuned_kernel, *point.tuned, {fixed, fixed}, point.bytes, device.spec)));
}

}  // namespace

std::optional<Answer> judged_again(Answer saved) {
  const std::vector<const KernelSummary*> kernels = kernels_of(saved);
  if (saved.devices.empty() || kernels.size() != saved.verdicts.size()) return std::nullopt;
  bool any = false;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (!can_be_judged(*kernels[index])) continue;
    saved.verdicts[index] = verdict_on(*kernels[index], saved.devices.front());
    any = true;
  }
  if (!any) return std::nullopt;
  saved.summary = summarise(saved);
  saved.notes.emplace_back("Judged again from the saved counts and times; nothing was run.");
  return saved;
}

}  // namespace headroom

#include "analysis/judge/program/sampled_kernels.hpp"

#include "analysis/judge/judge.hpp"
#include "analysis/judge/program/kernel_names.hpp"
#include "analysis/model/text.hpp"
#include "analysis/predict/occupancy.hpp"

namespace headroom::program {
namespace {

using evidence::Sign;

/// A warp's access takes one pass for 4 bytes a thread, and four for 16.
constexpr double most_orderly_passes = 5;
/// From this share of its peak, a unit is a part of what the kernel does.
constexpr double in_use = 0.1;
/// A saving is promised only of a kernel that is under this share of every peak.
constexpr double far_share = 0.5;
constexpr Nanos shortest_kernel = 3000;

/// Hopper's tensor instructions read shared memory without any access.
bool takes_many_passes(const SampledUse& use) {
  return use.passes > most_orderly_passes && !(use.tensor > in_use);
}

Sign sign_of(const SampledUse& use, double of_memory) {
  const double loads = use.load_unit.value_or(0);
  const bool mostly_shared = use.shared > loads / 2;
  if (use.tensor > in_use) return Sign::idle_tensor;
  if (takes_many_passes(use) && loads >= in_use / 2) return mostly_shared ? Sign::conflicts : Sign::scattered;
  if (loads > 0.6) return mostly_shared ? Sign::shared_rereads : Sign::rereads;
  if (use.warps.value_or(1) < 0.25) return Sign::few_warps;
  if (of_memory > 0.3) return Sign::narrow;
  return takes_many_passes(use) ? Sign::serial : Sign::none;
}

std::pair<Cause, Fix> cause_of(Sign sign) {
  switch (sign) {
    case Sign::scattered:
      return {Cause::uncoalesced, Fix::coalesce};
    case Sign::conflicts:
      return {Cause::bank_conflicts, Fix::spread_over_banks};
    case Sign::rereads:
    case Sign::shared_rereads:
    case Sign::idle_tensor:
      return {Cause::no_reuse, Fix::tile};
    case Sign::narrow:
      return {Cause::narrow_access, Fix::widen_accesses};
    case Sign::serial:
      return {Cause::atomic_contention, Fix::sum_locally};
    default:
      return {Cause::low_occupancy, Fix::raise_occupancy};
  }
}

bool is_a_librarys(const std::string& kernel) {
  const auto marks = {"at::",     "at_cuda_detail", "cub::",  "thrust::", "cudnn",   "cublas",
                      "cusparse", "cusolver",       "curand", "nvjet",    "xmma",    "cutlass::Kernel",
                      "flash::",  "triton_",        "cupy_",  "_fusion",  "fusion_", "wrapped_"};
  const std::string name = short_name(kernel);
  return std::any_of(marks.begin(), marks.end(), [&](const char* mark) { return contains(name, mark); });
}

model::Finding suspect(const Judgement& c, const WorkType& type, const SampledUse& use,
                       const TracedSource* source) {
  const Utilisation& used = *c.seen.utilisation;
  evidence::FarFromLimits seen = {sign_of(use, *used.dram), *c.seen.time, *used.dram, *used.compute};
  if (seen.sign == Sign::scattered || seen.sign == Sign::conflicts) seen.figure = *use.passes;
  if (seen.sign == Sign::rereads || seen.sign == Sign::shared_rereads) seen.figure = *use.load_unit;
  if (seen.sign == Sign::few_warps) {
    seen.figure = *use.warps;
    seen.held = occupancy_of(
        {static_cast<int>(type.block), static_cast<int>(type.registers), Bytes(type.shared_bytes)}, c.spec());
    if (seen.held && seen.held->share() > 2 * *use.warps) seen.held.reset();
  }
  if (source != nullptr) seen.file = source->kernel_file;
  const bool telling = seen.figure > 0 && (seen.sign != Sign::few_warps || seen.held);
  const auto [cause, fix] = cause_of(seen.sign);
  model::Finding found = {telling ? Odds::likely : Odds::plausible, seen, fix, {}, {short_name(type.name)}};
  found.cause = cause;
  return found;
}

evidence::FarFromLimits* far_in(model::Finding& found) {
  return std::get_if<evidence::FarFromLimits>(std::get_if<evidence::OfTimeline>(&found.evidence));
}

/// The share of its time that a kernel keeps with the fix of its top finding; 1 if none is promised.
double share_left(const Judgement& c, model::Finding& found) {
  if (c.seen.counts) return 1 - found.saving.value_or(Seconds(0)) / *c.seen.time;
  evidence::FarFromLimits* seen = far_in(found);
  if (seen == nullptr || std::max(seen->of_memory, seen->of_arithmetic) > far_share) return 1;
  seen->promised = true;
  return std::max(seen->of_memory, seen->of_arithmetic) / attainable_utilisation;
}

}  // namespace

Judgement judge_by_samples(Observation seen, const WorkType& type, const SampledUse& use,
                           const TracedSource* source, const DeviceProfile& device) {
  const std::optional<Bytes> dram =
      use.dram_read && use.dram_written ? std::optional(*use.dram_read + *use.dram_written) : std::nullopt;
  const bool orderly = !takes_many_passes(use) || use.shared > use.load_unit.value_or(0) / 2;
  // Data that stays in the cache from launch to launch is judged by one pass over it there.
  const bool resident = use.cache_bytes && dram && *dram * 2 < *use.cache_bytes &&
                        fits_cache(*use.cache_bytes / 2, device.spec);
  Observation bare = seen;
  seen.bytes = resident ? use.cache_bytes : dram;
  seen.library_call = is_a_librarys(type.name);
  if (seen.bytes && orderly) {
    Judgement as_a_pass = compare_with_limits(seen, device);
    if (as_a_pass.is(Outcome::at_limit) && !as_a_pass.expected->mostly_fixed()) return as_a_pass;
    if (as_a_pass.is(Outcome::latency_bound)) return as_a_pass;
  }
  // Without counters for the memory, what passes through the cache is the most that can reach it.
  const std::optional<Bytes> most = dram ? dram : use.cache_bytes;
  if (!most || !device.spec.peak || !use.arithmetic || !use.tensor) return compare_with_limits(bare, device);
  const double of_memory = std::min(1.0, *most / *seen.time / *device.spec.peak);
  // A memory that is kept busy with sectors that are hardly used is at no useful limit.
  if ((!dram || !orderly) && of_memory >= attainable_utilisation * healthy_share)
    return compare_with_limits(bare, device);

  seen.bytes = dram;
  seen.utilisation = {of_memory, of_memory, std::min(1.0, std::max(*use.arithmetic, *use.tensor))};
  Judgement judged = judge(seen, device);
  if (!judged.is(Outcome::headroom)) return judged;
  // Of what a bare number suggests, the counters leave only a grid that is too small.
  const bool few_blocks = seen.grid < device.spec.compute_units.value_or(0);
  const auto other = [&](const model::Finding& found) {
    return !few_blocks || found.cause != Cause::small_grid;
  };
  judged.findings.erase(std::remove_if(judged.findings.begin(), judged.findings.end(), other),
                        judged.findings.end());
  if (!few_blocks && !seen.library_call) judged.findings.push_back(suspect(judged, type, use, source));
  return judged;
}

std::vector<causes::Proposal> far_from_limits(const Program& program) {
  std::map<Cause, std::pair<model::Finding, std::vector<double>>> by_cause;
  for (const Group& group : program.groups) {
    if (group.weight == 0 || !group.judged.is(Outcome::headroom) || group.judged.findings.empty()) continue;
    model::Finding found = group.judged.findings.front();
    const double share = share_left(group.judged, found);
    if (share >= 1) continue;
    if (program.trace.source_of_call(group.call) != nullptr) found.place.call = group.call;
    auto& [finding, shares] =
        by_cause.try_emplace(found.cause, found, std::vector<double>(program.trace.work_types.size(), 1))
            .first->second;
    if (evidence::FarFromLimits* seen = far_in(finding);
        seen != nullptr && found.place.name != finding.place.name)
      ++seen->others;
    shares[group.type] = share;
  }
  std::vector<causes::Proposal> proposals;
  for (auto& [cause, entry] : by_cause) {
    Edit edit;
    edit.work = [&program, shares = std::make_shared<const std::vector<double>>(std::move(entry.second))](
                    std::uint32_t index, WorkChange& change) {
      const double share = (*shares)[program.trace.work[index].type];
      limit(change.duration,
            std::max(shortest_kernel, static_cast<Nanos>(static_cast<double>(change.duration) * share)));
    };
    proposals.push_back({std::move(entry.first), edit, 0, true});
  }
  return proposals;
}

}  // namespace headroom::program

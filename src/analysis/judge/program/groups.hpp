#pragma once

#include <vector>

#include "analysis/judge/judgement.hpp"
#include "analysis/judge/program/buffer_bound.hpp"
#include "analysis/judge/program/operators.hpp"
#include "analysis/judge/program/steps.hpp"
#include "analysis/model/observation.hpp"
#include "analysis/model/profile.hpp"
#include "analysis/model/timeline.hpp"
#include "headroom/verdict.hpp"

namespace headroom::program {

struct Job;

/// Why a group has no verdict.
enum class Unjudged {
  no_shapes,
  no_operator,
  no_model,
  hidden_sizes,  ///< Its family has a model, which needs more than the trace records.
  other_copy,
  communication,  ///< Whose kind or size the trace does not give.
  waiting_for_ranks,
  unknown_link,
  miscounted,
  shared_device,
  unclear_counters,
  no_ceiling,
};

/// Operations of one type and size, queued inside the same NVTX range; or the calls of one kind of operator.
struct Group {
  std::uint32_t type = 0;
  double amount = 0;  ///< The mean, where sizes within a factor of two were put together.
  double count = 0;
  Nanos total = 0;
  bool one_size = true;
  std::string range;              ///< The NVTX range, or nothing.
  std::string name;               ///< A kernel's, as short as tells it from the others.
  bool has_traffic = false;       ///< A kernel whose bytes were stated or counted.
  Judgement judged;               ///< On a typical member.
  std::uint32_t kind = no_index;  ///< In `Operators::kinds`. `type` is then that of its first work.
  std::optional<Unjudged> unjudged = std::nullopt;
  std::optional<BufferBound> buffers = std::nullopt;  ///< Where they are all that is known of its bytes.
  Nanos weight = total;           ///< The part of `total` that the answer is about: see `counts_in_answer`.
  std::uint32_t call = no_index;  ///< One that queued it and has a source.
};

/// A whole process's answer is about its steady steps, if it has them. Any other is about all of its work.
inline bool counts_in_answer(const Timeline& trace, const Steps& steps, std::uint32_t work) {
  return !trace.is_own() || !steps.found() || steps.holds_work(trace, work);
}

/// The costliest groups, each judged against its device's ceiling at its size.
std::vector<Group> judged_groups(const Timeline& trace, const Operators& operators, const Steps& steps,
                                 const std::vector<DeviceProfile>& ceilings, const Job* job = nullptr);

/// What the user states wins over counters and buffers, a whole name over a part, and a later statement over
/// an earlier.
const KernelTraffic* traffic_of(const TraceFacts& facts, const WorkType& type, double blocks);

/// One such operation as the judge takes it, without a time.
Observation observation_of(const WorkType& type, double amount);

}  // namespace headroom::program

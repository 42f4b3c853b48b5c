#pragma once

// What the judge finds, before anything is put into words. `headroom::Finding` is the same in sentences:
// the form that the library returns and that documents keep.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model/evidence.hpp"
#include "headroom/finding.hpp"

namespace headroom {

// Each has the file of its name in judge/causes/. Of equally likely causes the earlier comes first, and a
// replay applies their fixes in this order: overlap builds on the times that the others leave.
// clang-format off
#define HEADROOM_CAUSES(CAUSE) \
  CAUSE(missing_input) CAUSE(wrong_op) CAUSE(unit_mixup) CAUSE(cache_resident) CAUSE(missing_sync) \
  CAUSE(does_not_fit) CAUSE(not_on_gpu) CAUSE(small_batch) \
  CAUSE(sparse_peak) CAUSE(unsupported_type) CAUSE(unaligned_shape) CAUSE(tensor_cores_idle) CAUSE(wide_type) \
  CAUSE(cold_start) CAUSE(throttled) CAUSE(pageable_memory) CAUSE(page_migration) CAUSE(narrow_link) \
  CAUSE(too_few_threads) CAUSE(write_allocate) CAUSE(remote_numa) CAUSE(block_dispatch) \
  CAUSE(slow_arithmetic) CAUSE(slow_fill) CAUSE(uncoalesced) CAUSE(byte_count) CAUSE(low_clocks) \
  CAUSE(small_grid) CAUSE(slow_memory) CAUSE(needless_copy) CAUSE(host_bound) CAUSE(needless_sync) \
  CAUSE(small_transfers) CAUSE(allocation_in_loop) CAUSE(launch_bound) CAUSE(compressible_data) \
  CAUSE(debug_build) CAUSE(busy_device) CAUSE(asymmetric_transfer) CAUSE(bandwidth_saturated) \
  CAUSE(driver_peak_wrong) CAUSE(ecc_overhead) CAUSE(spin_wait) CAUSE(memory_layout) \
  CAUSE(unfused_attention) CAUSE(unfused_operators) CAUSE(no_overlap) CAUSE(straggler) \
  CAUSE(exposed_communication) CAUSE(two_way_figure) CAUSE(peer_access_off) CAUSE(crosses_pcie) \
  CAUSE(crosses_socket) CAUSE(slow_network) CAUSE(odd_pair) \
  CAUSE(narrow_access) CAUSE(no_reuse) CAUSE(bank_conflicts) CAUSE(atomic_contention) CAUSE(low_occupancy) \
  CAUSE(register_spills) CAUSE(divergence)

#define HEADROOM_CAUSE_VALUE(name) name,
#define HEADROOM_CAUSE_NAME(name) std::string_view(#name),
/// Only the kernel runner, which compares outputs, can find `wrong_output`.
enum class Cause { HEADROOM_CAUSES(HEADROOM_CAUSE_VALUE) wrong_output };
inline constexpr std::array cause_names = {HEADROOM_CAUSES(HEADROOM_CAUSE_NAME) HEADROOM_CAUSE_NAME(wrong_output)};
// clang-format on

/// "pageable-memory": as it is saved and shown.
inline std::string id_of(Cause cause) {
  std::string id(cause_names[static_cast<std::size_t>(cause)]);
  std::replace(id.begin(), id.end(), '_', '-');
  return id;
}

inline bool is(const Finding& finding, Cause cause) { return finding.id == id_of(cause); }

/// How strongly the evidence points at a cause. Only `shown` makes a finding certain.
enum class Odds { remote, plausible, likely, very_likely, shown };

/// What to do about a cause. How that is done depends on the reader's device and toolkit.
enum class Fix {
  // The measurement.
  give_input,
  correct_figure,
  enlarge_arrays,
  randomise_data,
  wait_before_stopping,
  wait_before_starting,
  warm_up,
  touch_first,
  // The machine.
  cool,
  raise_limit,
  raise_clocks,
  widen_link,
  mend_route,
  fill_channels,
  place_memory,
  idle_device,
  disable_ecc,
  // A loop or a kernel.
  add_threads,
  stream_stores,
  move_fewer_bytes,
  fewer_blocks,
  more_blocks,
  tile,
  coalesce,
  use_memset,
  optimise_build,
  use_tensor_cores,
  pad_shape,
  narrow_type,
  widen_accesses,
  spread_over_banks,
  sum_locally,
  raise_occupancy,
  keep_in_registers,
  branch_alike,
  // The program around it.
  pin_memory,
  prefetch,
  share_buffer,
  keep_on_device,
  batch_copies,
  overlap,
  fuse_launches,
  feed_device,
  wait_less,
  sleep_in_waits,
  allocate_once,
  keep_context,
  build_native,
  longer_process,
  change_layout,
  fuse_operators,
  fuse_attention,
  balance_ranks,
  overlap_communication,
  communicate_less,
};

/// Where in a program: the name of a kernel or a call.
struct Place {
  std::string name;
  std::string until;  ///< The next call, where the place lies between two.
  /// In a profiler's trace: a typical call and its operator, which give the line of source.
  std::optional<std::uint32_t> call = std::nullopt;
  std::optional<std::uint32_t> op = std::nullopt;
  std::vector<std::uint32_t> kinds = {};  ///< The kinds of operator that lose most time, in that order.
  std::optional<SourceLine> source = std::nullopt;  ///< Within a kernel.
};

/// What sets the time of a step.
enum class Holder { host, kernels, copies, communication };
constexpr EnumNames<4> enum_names(Holder /*tag*/) { return {"host", "kernels", "copies", "communication"}; }

/// What a fix does to one steady step.
struct StepGain {
  Seconds saving;   ///< What it saves by itself, less what the fixes before it have claimed.
  Seconds added;    ///< What it adds to those fixes, which is more where they uncover it.
  Seconds after;    ///< The step with this fix alone.
  Seconds lighter;  ///< How much less the device then has to do.
  Holder held_by = Holder::kernels;
};

namespace model {

struct Finding {
  Odds odds = Odds::plausible;
  Evidence evidence;
  Fix fix = Fix::give_input;
  std::optional<Seconds> saving;  ///< In a program: what it adds to the fixes before it.
  Place place;
  Cause cause = Cause::missing_input;   ///< The judge sets it, from the rule that gave the finding.
  std::optional<Seconds> saving_alone;  ///< Where that differs much from `saving`.
  bool pays_alone = true;               ///< Otherwise only once the other faults are fixed.
  std::optional<StepGain> step;
  std::optional<Seconds> step_after = std::nullopt;  ///< In a run that is judged as a whole, but has a loop.
  bool timed = false;  ///< Its saving rests on replacements that were timed on the device.

  bool shown() const { return odds == Odds::shown; }
};

}  // namespace model
}  // namespace headroom

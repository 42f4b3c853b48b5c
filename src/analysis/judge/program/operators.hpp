#pragma once

// A profiler's trace as operators: which pieces of device work belong together, and what each call amounts
// to.

#include <optional>
#include <vector>

#include "analysis/model/operator.hpp"
#include "analysis/model/profile.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom::program {

/// The calls of one operator with the same inputs and the same kernels. An operator that has no model is
/// split into its kernels, and a kernel that has no operator stands for one.
struct OperatorKind {
  std::uint32_t type = no_index;     ///< In `Timeline::operator_types`, if its operator is known.
  std::vector<std::uint32_t> parts;  ///< The types of its work, in order.
  std::optional<Family> family;      ///< From its own name, or its kernels'.
  /// Empty where its bytes are not known. `Group::judged.seen.operation` has the reading that was judged.
  std::optional<model::Operator> work;
  double count = 0;
  Nanos total = 0;                  ///< Of all its pieces of work.
  Nanos typical = 0;                ///< The median of a call's time, from those that ran alone if any did.
  bool alone = true;                ///< Some calls had the device to themselves.
  std::uint32_t source = no_index;  ///< In `Timeline::sources`: the place that spends most on it.
  std::uint32_t example = 0;        ///< Its first run.
  std::uint32_t main_part = 0;      ///< The type of the work that took longest in it.
};

struct OperatorRun {
  std::uint32_t kind = 0;
  /// In `Timeline::operators`. None for kernels that were matched to a kind by their names, grids and times:
  /// those of a graph, or those queued before the trace began.
  std::uint32_t op = no_index;
  std::uint32_t first_work = 0;
  Nanos time = 0;  ///< While any of its work ran.
};

/// Empty for a trace that is not judged by operators. Copies over a link and collectives belong to no run.
struct Operators {
  std::vector<OperatorKind> kinds;
  std::vector<OperatorRun> runs;           ///< In the order of their first work.
  std::vector<std::uint32_t> run_of_work;  ///< For each piece of work, or `no_index`.

  const OperatorRun* run_of(std::size_t work) const {
    return work < run_of_work.size() && run_of_work[work] != no_index ? &runs[run_of_work[work]] : nullptr;
  }
};

/// The devices are the trace's, in its order.
Operators find_operators(const Timeline& trace, const std::vector<DeviceProfile>& devices);

}  // namespace headroom::program

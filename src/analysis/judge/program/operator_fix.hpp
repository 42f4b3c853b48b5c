// What the causes that lie in operators share: the calls of the steady steps, their expected times, and the
// way from "these calls get faster" to an edit and a place.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "analysis/judge/program/replay.hpp"

namespace headroom::program {

/// In `Operators::runs`, in order: those of the steady steps, or all where there are no steps.
std::vector<std::uint32_t> steady_runs(const Program& program);

/// Empty where its operator is not known.
std::string_view operator_name(const Program& program, const OperatorKind& kind);
const DeviceProfile& device_of(const Program& program, const OperatorKind& kind);
/// The name of the nearest operator or annotation around a run that starts in this way, or nothing.
std::string_view enclosing(const Program& program, const OperatorRun& run, std::string_view start);
bool in_optimiser(const Program& program, const OperatorRun& run);
/// Products, convolutions and attention.
bool multiplies(const OperatorKind& kind);
/// The type of its numbers, from its inputs or its kernels' names.
Element element_of(const Program& program, const OperatorKind& kind);

constexpr Conditions as_traced = {Timing::device, false, true, true};
/// What a tuned kernel takes for `work` on that kind's device.
std::optional<Nanos> tuned_time(const Program& program, const OperatorKind& kind,
                                const model::Operator& work);

/// The share of its time that each kind would keep if `from` numbers were `to`, as under autocast.
std::vector<double> shares_in_type(const Program& program, Element from, DataType to);

/// Collects what one fix does to the runs of the steady steps.
class OperatorFix {
 public:
  /// How it combines with other fixes to the same run.
  enum class Manner {
    scales,
    retypes,   ///< Of two changes of type, only the one that gains more counts.
    replaces,  ///< The run is gone, so a change of its type gains nothing.
  };
  explicit OperatorFix(const Program& program, Manner manner = Manner::scales);

  /// The run keeps this share of its time, if that is under 1. A run that `merges` is no longer launched.
  void scale(std::uint32_t run, double share, bool merges = false);
  /// Every run of a kind, by the kind's index.
  void scale_kinds(const std::vector<double>& shares);
  /// Kernels of this type go. They are part of these runs, whose `share` is of what is left.
  void drop(std::uint32_t work_type) { changes_->dropped[work_type] = true; }

  bool changes_anything() const { return !changes_->runs.empty(); }
  /// The device's time in the changed runs, in one step.
  evidence::OperatorTimes times() const;
  /// Whether most of its gain is in operators whose replacements were timed on the device.
  bool rests_on_timings(const std::function<model::Operator(model::Operator)>& replaced) const;
  /// The kinds that gain most, and the call at the line of source where the first of them does.
  Place place() const;
  Edit edit() const;

 private:
  struct RunChange {
    float share = 1;
    bool merges = false;
    bool changed = false;
  };
  struct Changes {
    std::vector<RunChange> by_run;
    std::vector<std::uint32_t> runs;
    std::vector<bool> dropped;
  };
  /// Calls `visit(work, run, before, after)` for each piece of a changed run.
  template <class Visit>
  void each_piece(Visit visit) const;

  const Program& program_;
  Manner manner_;
  std::shared_ptr<Changes> changes_;
};

/// The arithmetic of one step, and the peak that it is set against.
struct StepArithmetic {
  Flops flops;
  DataType type = DataType::fp32;
  FlopRate peak;
};
/// In the type that does most of it once fp32 has become `fp32_becomes`. Empty where much of it is not
/// counted.
std::optional<StepArithmetic> step_arithmetic(const Program& program, std::optional<DataType> fp32_becomes);

}  // namespace headroom::program

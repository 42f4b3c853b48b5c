#pragma once

// Completing a plan from what small launches do to their buffers. They are counted where the back end can,
// and otherwise tried out. Each step may throw a setup::Misfit or a setup::WrongOutput.

#include "machine/backends/tally/tally.hpp"
#include "machine/kernel/rig.hpp"

namespace headroom {

/// What one small launch did.
struct Probe : Tallied {
  Launch launch;
  CountOutcome outcome;

  bool finished() const { return outcome.end == CountEnd::finished; }
  /// The distinct bytes that it read and wrote in all its buffers.
  double touched() const { return counts.needed().value(); }
};

/// The small launches of one kernel, over one rig.
class Laboratory {
 public:
  /// What a question about an argument or the launch may cost.
  static constexpr double little_effort = 0.25;

  /// `plan.counted` says whether it counts.
  Laboratory(const Stage& stage, Plan& plan);

  Plan& plan() { return plan_; }
  const std::vector<std::size_t>& buffers() const { return rig_.buffers(); }

  /// The plan's launch at this size, whatever size the user fixed.
  Launch launch_of(ProblemSize size) const;
  Launch launch_with_side(double side) const;
  Probe probe(const Launch& launch, double most_effort = little_effort);

  /// The same launch over the data that a few launches leave, as in the timed ones. Empty where it cannot be
  /// run safely.
  std::optional<Probe> settled(const Probe& fresh);

  /// The elements of one buffer that were read or written, whichever are more.
  double elements_used(const Probe& probe, std::size_t slot) const;
  double most_elements_used(const Probe& probe) const;
  /// Whether twice the blocks along each axis touch no more.
  bool ignores_surplus_threads(const Probe& exact);
  /// A large buffer of which several blocks write the same elements.
  std::optional<std::size_t> overwritten_buffer(const Probe& probe) const;

  /// Throws the misfit of a launch that went astray, or CannotCount where no guess can be to blame.
  void require_finished(const Probe& probe) const;

 private:
  Probe count(const Launch& launch, double most_effort, bool settled = false);
  Probe try_out(const Launch& launch);

  Stage stage_;
  Plan& plan_;
  double room_;
  Rig rig_;
  std::map<std::vector<double>, Probe> probes_;
};

/// Which integers give a size, and which the elements for each thread. The result is a side that is quick to
/// probe and at which the kernel does some work.
double find_roles(Laboratory& lab);
/// Which side each axis of the grid runs along, how far a block gets, and whether surplus threads stop.
void find_coverage(Laboratory& lab, double side);
/// The laws of what is read and written of each buffer, and of the counts.
void find_footprints(Laboratory& lab);

void complete_plan(const Stage& stage, Plan& plan);

}  // namespace headroom

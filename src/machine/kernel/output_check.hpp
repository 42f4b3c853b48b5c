#pragma once

// Checking a launch at its real size. Large buffers are checked in windows spread over their length.

#include "machine/kernel/rig.hpp"

namespace headroom {

/// What one launch from fresh data left in the buffers.
class OutputCheck {
 public:
  /// Fills the buffers, runs `work` once, and reads them back.
  OutputCheck(Rig& rig, const Plan& plan, const Launch& launch, const Work& work);

  using Fault = std::optional<setup::OutputFault>;
  const Fault& overrun() const { return overrun_; }
  /// Output that the laws say is written, and is not.
  const Fault& gap() const { return gap_; }
  Fault difference_from(const OutputCheck& reference) const;
  /// Whether all the output holds one value.
  bool is_uniform() const;

 private:
  struct Window {
    std::size_t slot;
    Lanes lanes;
    Image before;
    Image after;
  };

  void check_guards(Rig& rig, std::size_t slot, double elements);
  void read_windows(Rig& rig, std::size_t slot, const Launch& launch);

  const Plan& plan_;
  std::vector<Window> windows_;
  Fault overrun_;
  Fault gap_;
};

}  // namespace headroom

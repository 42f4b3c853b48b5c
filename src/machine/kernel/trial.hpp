#pragma once

// What stands in for counting where a back end cannot count.

#include "machine/backends/tally/tally.hpp"
#include "machine/kernel/rig.hpp"

namespace headroom {

/// A small launch in roomy buffers. What it writes is seen directly. What it reads is found by altering
/// its data and watching its results. Only the newest trial on a rig can be asked about reads.
class Trial {
 public:
  /// Each buffer of the rig holds `room` elements.
  Trial(Rig& rig, const Launch& launch, double room);

  /// Whether the same launch gives the same output again. Reads cannot be found unless it does.
  bool repeats();
  Footprint footprint(std::size_t slot, bool with_reads);

 private:
  struct Output {
    Lanes lanes;
    Image before;
    Image after;
    Image altered_before;
    Image altered_after;
  };

  std::map<std::size_t, Image> run_afresh(bool altered);
  bool wrote(std::size_t slot, std::int64_t lane) const;
  std::int64_t lanes_written(std::size_t slot) const;
  bool reads(std::size_t slot, Lanes lanes);
  /// One past the last lane that it reads; 0 if it reads none.
  std::int64_t end_of_reads(std::size_t slot);

  Rig& rig_;
  double elements_;
  double room_;
  Work work_;
  std::map<std::size_t, Output> outputs_;
};

}  // namespace headroom

#pragma once

// Turns what the warps of a counted launch did into counts, whichever back end ran it.

#include <cstdint>
#include <memory>

#include "analysis/model/kernel_counts.hpp"

namespace headroom {

/// One memory instruction of one warp. Only the lanes in `mask` are read.
struct WarpRequest {
  static constexpr int no_parameter = -1;    ///< A variable of the file's own.
  static constexpr int dynamic_shared = -2;  ///< CUDA's `extern __shared__`.

  std::size_t line = 0;  ///< From `Tally::line`.
  Space space = Space::global;
  AccessKind kind = AccessKind::load;
  int width = 4;
  std::uint32_t mask = 0;
  std::uint64_t block = 0;
  std::array<int, warp_threads> parameter{};
  std::array<std::int64_t, warp_threads> offset{};  ///< From the parameter's pointer, and may be negative.
};

/// What one launch did to the memory behind one pointer, in bytes.
struct Footprint {
  double first = 0;  ///< These two bound all accesses.
  double end = 0;
  double first_written = 0;
  double write_end = 0;
  double read = 0;  ///< Each byte counts once.
  double written = 0;
  double overwritten = 0;  ///< Stored by one block over another's.

  double touched() const { return read + written; }
};

struct Tallied {
  KernelCounts counts;
  std::vector<Footprint> footprints;  ///< By parameter.
  double dynamic_shared_bytes = 0;    ///< As far as it was reached.
};

class Tally {
 public:
  explicit Tally(std::vector<std::string> parameter_names);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  /// The same number for the same line.
  std::size_t line(const SourceLine& source);
  /// The back end adds its instructions, arithmetic and branches here. The next `line` may move it.
  LineCounts& sums(std::size_t line);
  /// All of one block's requests must come together.
  void add(const WarpRequest& request);

  /// Without the lines that did not run.
  Tallied result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headroom

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headroom/verdict.hpp"

namespace headroom {

struct KernelCounts;

/// The user's kernel at one size.
struct SweepPoint {
  double elements = 0;
  Bytes bytes;
  Seconds warm;
  std::optional<Seconds> cold;
  std::optional<Seconds> tuned;  ///< Headroom's own kernel of the same traffic.
  Outcome outcome = Outcome::unknown;
  std::optional<double> share_of_ceiling;
};

/// What one of the kernel's parameters was given.
struct KernelArgument {
  std::string name;
  std::string type;
  std::string value;   ///< An expression; for a pointer, its buffer's elements.
  std::string access;  ///< Of a buffer: "read", "written", "read and written" or "unused".
  std::string reason;
};

/// One way to launch the kernel, at the largest size.
struct ShapeTrial {
  std::string grid;   ///< "4096", "256x256".
  std::string block;  ///< "256", "16x16".
  double items = 0;   ///< All its threads.
  std::optional<Seconds> time;
  std::string problem;  ///< Why it has no time.
  bool judged = false;  ///< The verdict is on this shape.
  bool best = false;
};

/// What `kernel` adds to its verdict.
struct KernelSummary {
  std::string name;
  std::vector<SweepPoint> sweep;
  std::vector<KernelArgument> arguments;
  std::string launch;        ///< How it was launched, in words.
  std::string tuned_kernel;  ///< What `SweepPoint::tuned` timed.
  /// The elements from which fixed cost no longer sets the time, if the sweep crosses that point.
  std::optional<double> latency_bound_below;
  std::vector<ShapeTrial> shapes;
  std::shared_ptr<const KernelCounts> counts;  ///< At the judged size; null where nothing was counted.
  /// Among several, what is said of this one alone.
  std::vector<Finding> findings;
  std::vector<std::string> notes;
};

}  // namespace headroom

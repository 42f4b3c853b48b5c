#pragma once

// Nests a trace's operators, and finds the operator and the source line behind each call.

#include "analysis/ingest/traces/python_stacks.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom {

/// What a profiler says of one operator's place among the others.
struct OperatorLinks {
  std::uint32_t id = no_index;        ///< Rises with each start.
  std::uint32_t sequence = no_index;  ///< Autograd's number, which a backward node shares with its operator.
  std::uint32_t source = no_index;    ///< From its own stack.
  bool backward_node = false;
};

struct LooseOperator {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t type = 0;
  std::uint32_t thread = 0;
  OperatorLinks links;
};

/// Fills `Timeline::operators`, and turns each call's `op` from an `OperatorLinks::id` into an index.
/// It leaves the calls in order.
void nest_operators(Timeline& trace, std::vector<LooseOperator> loose, PythonStacks& stacks);

/// Fills `sources`, and gives the calls theirs, once the timeline is linked.
void place_calls(Timeline& trace, PythonStacks& stacks);

}  // namespace headroom

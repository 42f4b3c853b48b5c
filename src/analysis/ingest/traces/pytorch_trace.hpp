#pragma once

// The Chrome traces of PyTorch's profiler (Kineto), from those of 2021 on, for CUDA and ROCm.

#include "analysis/documents/json_cursor.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom {

/// Linked. A file that ends early is read as far as it goes. A damaged one, or one with no work on a
/// device, is an InputError.
Timeline read_pytorch_trace(JsonCursor& json);

class TraceBuilder;
/// Adds the host's events from a profile that was taken within a process of one of our own traces. `epoch` is
/// the start of 1970 on that trace's clock.
void read_learned_events(JsonCursor& json, int process, Nanos epoch, TraceBuilder& builder);

}  // namespace headroom

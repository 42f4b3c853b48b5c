#pragma once

// Joins what the collectors learned of a program to its timeline: operators, places in its code and counters.

#include "machine/collectors/spool_reader.hpp"

namespace headroom {

/// Gives a linked timeline. The trace's window must be set. What cannot be read is left out, with a note.
Timeline complete_trace(Spooled spooled);

}  // namespace headroom

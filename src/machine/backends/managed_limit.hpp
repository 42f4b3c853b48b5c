#pragma once

#include <algorithm>
#include <optional>

#include "headroom/units.hpp"

namespace headroom {

/// The most managed memory that may be in use, and none on a nearly full device:
/// oversubscribing it can hang a GPU. An integrated GPU's `free` leaves out the page cache, which the system
/// would give up, so there `of_system` gives what the system has available.
constexpr Bytes managed_limit(Bytes free, Bytes total, std::optional<Bytes> of_system = std::nullopt) {
  free = of_system.value_or(free);
  return free < total / 10 ? Bytes(0) : std::min(mebibytes(128), free / 4);
}

}  // namespace headroom

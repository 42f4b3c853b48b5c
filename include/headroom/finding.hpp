#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headroom/names.hpp"
#include "headroom/units.hpp"

namespace headroom {

/// `shown` needs evidence that rules the alternatives out.
enum class Certainty { shown, possible };
constexpr EnumNames<2> enum_names(Certainty /*tag*/) { return {"shown", "possible"}; }

/// A place in the user's code, from a trace's stacks.
struct SourceLine {
  std::string file;
  int line = 0;               ///< 0 without debug information. `file` is then the program or library.
  std::string function = {};  ///< Only where the line is not known.
};

/// A cause of lost time, or of a misleading number.
struct Finding {
  std::string id;  ///< Such as "pageable-memory".
  Certainty certainty = Certainty::possible;
  std::string message;
  std::string fix;
  std::string confirm;  ///< How to settle a finding that is only possible.
  std::optional<Seconds> saving;
  std::string code;  ///< Lines of code or commands that apply the fix, shown verbatim.

  // Only in the answer on a trace.
  std::optional<SourceLine> source = std::nullopt;
  std::vector<std::string> operators = {};            ///< Those that lose most, in that order.
  std::optional<Seconds> step_saving = std::nullopt;  ///< In one step; `saving` is for the whole trace.
  std::optional<Seconds> step_after = std::nullopt;   ///< One step with this fix alone, and no profiler.
  bool saving_measured = false;                       ///< What the fix would run was timed on the device.
};

}  // namespace headroom

#pragma once

// From a trace that has been read to its answer.

#include <string>
#include <vector>

#include "analysis/documents/trace_file.hpp"
#include "analysis/explain/explain.hpp"
#include "analysis/judge/program/ranks.hpp"
#include "analysis/model/timeline.hpp"

namespace headroom {

/// Reads "NAME=SIZE", or "NAME=OP:SIZE" for a kernel that does one of the known operations.
/// The size is all that one launch moves.
KernelTraffic parse_stated_bytes(const std::string& typed);

struct TraceJudging {
  /// The ceilings to judge against, in place of this machine's or of those that a saved trace carries.
  std::vector<DeviceProfile> devices;
  std::vector<KernelTraffic> kernel_bytes;
  const program::Job* job = nullptr;  ///< The other ranks, where the trace stands for several.
};

void add_stated_bytes(Timeline& trace, const TraceJudging& judging);

/// `ceilings` holds one profile for each of the trace's devices, and `notes` what was assumed of them.
Answer explain_timeline(const Timeline& trace, const std::vector<DeviceProfile>& ceilings,
                        const std::vector<std::string>& notes, const program::Job* job = nullptr);
struct ProgramJudgement;
Answer explain_judged(const ProgramJudgement& judged, const std::vector<std::string>& notes);

Answer explain_trace(SavedTrace saved, const TraceJudging& judging = {});

/// With the options of `headroom explain`.
Answer explain_trace(SavedTrace saved, const ExplainRequest& request, const CeilingSource& source,
                     const program::Job* job = nullptr);

}  // namespace headroom

#pragma once

#include <string>
#include <vector>

#include "analysis/documents/trace_file.hpp"

// The "headroom" member of a saved trace: all but its events.
namespace headroom {

/// Nearly four months. The analysis multiplies a time in nanoseconds by up to a hundred.
constexpr Seconds longest_trace(1e7);

/// An event's "cat" says which list it belongs to.
constexpr std::string_view work_category = "device";
constexpr std::string_view call_category = "call";
constexpr std::string_view operator_category = "operator";

/// Viewers show a device as a process and its queues as threads. A queue's "tid" is its device's "pid", plus
/// this, plus its id.
constexpr std::int64_t queue_track_offset = 1024;

std::string trace_header_json(const Timeline& trace, const std::vector<DeviceProfile>& ceilings);

/// Fills the facts, the types and the ceilings.
void read_trace_header(const std::string& json, const std::string& origin, SavedTrace& saved);

class Fields;
void map_fields(Fields& field, OperatorType& type);
void map_fields(Fields& field, TracedSource& source);
void map_fields(Fields& field, SampledUse& use);
void map_fields(Fields& field, TimedReplacement& timed);

/// A JSON string, with its quotes.
std::string json_string(const std::string& words);

}  // namespace headroom

#include "analysis/documents/trace_header.hpp"

#include "analysis/documents/fields.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom {

void map_fields(Fields& field, TracedDevice& device) {
  field.required("api", device.api);
  field("name", device.name);
  field.when_set("uuid", device.uuid);
  field("process", device.process);
  field("compute_units", device.compute_units);
  field("shares_host_memory", device.shares_host_memory);
}

void map_fields(Fields& field, WorkType& type) {
  field.required("kind", type.kind);
  field.when_set("name", type.name);
  field.required("device", type.device);
  field("block", type.block);
  field.when_set("host_memory", type.host_memory);
  field.when_set("returns_download", type.returns_download);
  field.when_set("communicates", type.communicates);
  std::vector<std::uint32_t> grid(type.grid.begin(), type.grid[0] == 0 ? type.grid.begin() : type.grid.end());
  field.when_set("grid", grid);
  if (grid.empty()) return;
  field.check("grid", grid.size() == type.grid.size(), "has not three sides");
  std::copy(grid.begin(), grid.end(), type.grid.begin());
  field("registers", type.registers);
  field("shared_bytes", type.shared_bytes);
}

void map_fields(Fields& field, CallType& type) {
  field.required("kind", type.kind);
  field("name", type.name);
  field.when_set("blocking", type.blocking);
  field("source", type.source);
}

void map_fields(Fields& field, KernelTraffic& traffic) {
  field.required("name", traffic.name);
  field.required("bytes", traffic.bytes);
  field.check("bytes", traffic.bytes >= Bytes(0), "is negative");
  field("op", traffic.op);
  field("counted", traffic.counted);
  field("blocks", traffic.blocks);
  field("block", traffic.block);
  field.when_set("dram_share", traffic.dram_share);
  field.when_set("memory_share", traffic.memory_share);
  field.when_set("compute_share", traffic.compute_share);
  field.when_set("most_bytes", traffic.most_bytes);
  field.check("most_bytes", traffic.most_bytes.value_or(traffic.bytes) >= traffic.bytes, "is under bytes");
  counts_field(field, traffic.counts);
  field.when_set("sampled", traffic.sampled);
}

void map_fields(Fields& field, SavedTrace& saved) {
  TraceFacts& facts = saved.trace.facts;
  field("command", facts.command);
  field("exit_status", facts.exit_status);
  field.when_set("ending", facts.ending);
  field.when_set("cut_short", facts.cut_short);
  field.when_set("records_waits", facts.records_waits);
  field.required("wall_seconds", facts.wall);
  field("cpu_seconds", facts.cpu);
  field("window_start_seconds", facts.window_start);
  field.required("window_end_seconds", facts.window_end);
  field("framework", facts.framework);
  field("dropped_records", facts.dropped);
  field("problems", facts.problems);
  field("notes", facts.notes);
  field.required("devices", facts.devices);
  field("kernel_traffic", facts.traffic);
  field.required("work_types", saved.trace.work_types);
  field.required("call_types", saved.trace.call_types);
  field.when_set("learned", facts.recording.stacks);
  field.when_set("no_counters", facts.no_counters);
  field.when_set("replacements", facts.replacements);
  field.when_set("operator_types", saved.trace.operator_types);
  field.when_set("sources", saved.trace.sources);
  facts.recording.shapes = !saved.trace.operator_types.empty();
  field("ceilings", saved.ceilings);
}

namespace {

constexpr const char* trace_format = "headroom-trace";
constexpr int trace_version = 1;

std::string dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

void check_ranges(const Timeline& trace) {
  const TraceFacts& facts = trace.facts;
  if (facts.window_start < Seconds(0) || facts.window_end < facts.window_start ||
      facts.window_end > longest_trace) {
    throw FieldError{".window_end_seconds", "is out of range"};
  }
  for (const WorkType& type : trace.work_types) {
    if (type.device >= facts.devices.size())
      throw FieldError{".work_types", "names a device that is not listed"};
  }
}

}  // namespace

std::string trace_header_json(const Timeline& trace, const std::vector<DeviceProfile>& ceilings) {
  SavedTrace header{{trace.facts, {}, {}, trace.work_types, trace.call_types}, ceilings};
  header.trace.operator_types = trace.operator_types;
  header.trace.sources = trace.sources;
  Json json = {{"format", trace_format}, {"version", trace_version}};
  Fields fields = Fields::writing(json);
  map_fields(fields, header);
  return dumped(json);
}

void read_trace_header(const std::string& json, const std::string& origin, SavedTrace& saved) {
  const Json parsed = Json::parse(json, nullptr, false);
  if (!parsed.is_object() || parsed.value("format", Json()) != trace_format) {
    throw InputError(
        fmt::format(R"({} is damaged: its "headroom" member is not a {} object)", origin, trace_format));
  }
  try {
    require_version(parsed, trace_version, origin, "trace format");
    Fields::from_json(parsed, saved);
    check_ranges(saved.trace);
  } catch (const FieldError& error) {
    throw InputError(fmt::format("{} is damaged: headroom{} {}", origin, error.path, error.problem));
  }
}

std::string json_string(const std::string& words) { return dumped(words); }

}  // namespace headroom

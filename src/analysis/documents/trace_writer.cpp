#include <charconv>
#include <cstdio>
#include <set>

#include "analysis/documents/trace_file.hpp"
#include "analysis/documents/trace_header.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

/// Viewers show a device as a process. Linux has no process with an id this high.
constexpr std::int64_t first_device_pid = std::int64_t{1} << 23;
/// The header has the whole name, which a template can make kilobytes long.
constexpr std::size_t longest_event_name = 160;

class EventWriter {
 public:
  explicit EventWriter(std::FILE* file) : file_(file) {}

  void begin(const std::string& quoted_name, std::string_view category, std::int64_t pid, std::int64_t tid,
             Nanos start, Nanos end) {
    line_.assign(separator_)
        .append(R"({"ph":"X","cat":")")
        .append(category)
        .append(R"(","name":)")
        .append(quoted_name);
    append_number(R"(,"pid":)", pid);
    append_number(R"(,"tid":)", tid);
    append_microseconds(R"(,"ts":)", start);
    append_microseconds(R"(,"dur":)", end - start);
    line_ += R"(,"args":{)";
  }

  void argument(std::string_view key, std::uint64_t value) {
    line_.append(line_.back() == '{' ? "\"" : ",\"").append(key);
    append_number("\":", static_cast<std::int64_t>(value));
  }

  void list_argument(std::string_view key, const std::vector<std::uint32_t>& values) {
    line_.append(",\"").append(key).append("\":[");
    for (const std::uint32_t value : values) append_number(line_.back() == '[' ? "" : ",", value);
    line_ += ']';
  }

  void finish() { put(line_ += "}}"); }

  void name_track(const char* kind, std::int64_t pid, std::int64_t tid, const std::string& name) {
    put(fmt::format(R"({}{{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", separator_, kind,
                    pid, tid, json_string(name)));
  }

 private:
  void put(const std::string& line) {
    std::fwrite(line.data(), 1, line.size(), file_);
    separator_ = ",\n";
  }

  void append_number(std::string_view lead, std::int64_t value) {
    char digits[24];
    line_.append(lead).append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
  }

  void append_microseconds(std::string_view lead, Nanos time) {
    append_number(lead, time / 1000);
    append_number("", 1000 + time % 1000);
    line_[line_.size() - 4] = '.';
  }

  std::FILE* file_;
  std::string line_;
  std::string_view separator_ = "\n";
};

std::string event_name(const std::string& name) { return json_string(name.substr(0, longest_event_name)); }

void write_work(const Timeline& trace, EventWriter& events) {
  std::vector<std::string> names;
  for (const WorkType& type : trace.work_types) {
    const std::string memory = type.host_memory ? fmt::format(", {}", name_of(*type.host_memory)) : "";
    names.push_back(
        event_name(type.name.empty() ? fmt::format("{}{}", name_of(type.kind), memory) : type.name));
  }
  for (std::size_t index = 0; index < trace.facts.devices.size(); ++index) {
    events.name_track("process_name", first_device_pid + static_cast<std::int64_t>(index), 0,
                      trace.facts.devices[index].name);
  }
  std::set<std::pair<std::int64_t, std::int64_t>> queues;
  std::vector<bool> awaited(trace.work.size());
  for (const QueueWait& wait : trace.waits) awaited[wait.after] = true;
  auto wait = trace.waits.begin();
  for (std::size_t index = 0; index < trace.work.size(); ++index) {
    const TracedWork& work = trace.work[index];
    const WorkType& type = trace.type_of(work);
    const std::int64_t pid = first_device_pid + type.device;
    const std::uint32_t id = trace.queues[work.queue].id;
    const std::int64_t tid = pid + queue_track_offset + id;
    if (queues.insert({pid, tid}).second) {
      const char* noun = trace.device_of(work).api == Api::cuda ? "stream" : "queue";
      events.name_track("thread_name", pid, tid, fmt::format("{} {}", noun, id));
    }
    events.begin(names[work.type], work_category, pid, tid, work.start, work.end);
    events.argument("type", work.type);
    events.argument(type.kind == WorkKind::kernel ? "blocks" : "bytes", work.amount);
    if (work.call != no_index) events.argument("call", work.call);
    if (awaited[index]) events.argument("id", index);
    std::vector<std::uint32_t> after;
    for (; wait != trace.waits.end() && wait->work == index; ++wait) after.push_back(wait->after);
    if (!after.empty()) events.list_argument("after", after);
    events.finish();
  }
}

void write_calls(const Timeline& trace, EventWriter& events) {
  std::vector<std::string> names;
  for (const CallType& type : trace.call_types) names.push_back(event_name(type.name));
  for (std::size_t index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    const TracedThread& thread = trace.threads[call.thread];
    events.begin(names[call.type], call_category, thread.process, thread.id, call.start, call.end);
    events.argument("type", call.type);
    if (call.work != no_index) events.argument("call", index);
    if (call.op != no_index) events.argument("op", call.op);
    if (call.source != no_index) events.argument("source", call.source);
    events.finish();
  }
}

void write_operators(const Timeline& trace, EventWriter& events) {
  std::vector<std::string> names;
  for (const OperatorType& type : trace.operator_types) names.push_back(event_name(type.name));
  for (std::size_t index = 0; index < trace.operators.size(); ++index) {
    const TracedOperator& op = trace.operators[index];
    const TracedThread& thread = trace.threads[op.thread];
    events.begin(names[op.type], operator_category, thread.process, thread.id, op.start, op.end);
    events.argument("type", op.type);
    events.argument("id", index);
    if (op.parent != no_index) events.argument("op", op.parent);
    if (op.source != no_index) events.argument("source", op.source);
    if (op.forward != no_index) events.argument("forward", op.forward);
    if (op.backward) events.argument("backward", 1);
    events.finish();
  }
}

void write_spans(const Timeline& trace, EventWriter& events) {
  for (const TracedSpan& span : trace.spans) {
    const TracedThread& thread = trace.threads[span.thread];
    const std::string name =
        span.kind == SpanKind::range ? trace.range_names[span.name] : std::string(name_of(span.kind));
    events.begin(json_string(name), name_of(span.kind), thread.process, thread.id, span.start, span.end);
    if (span.amount != 0) events.argument("amount", span.amount);
    events.finish();
  }
}

}  // namespace

void write_trace(std::FILE* file, const Timeline& trace, const std::vector<DeviceProfile>& ceilings) {
  // Viewers recognise the format by its first member.
  std::fputs(R"({"traceEvents":[)", file);
  EventWriter events(file);
  write_work(trace, events);
  write_calls(trace, events);
  write_operators(trace, events);
  write_spans(trace, events);
  std::fprintf(file, "\n],\n\"displayTimeUnit\":\"ns\",\n\"headroom\":%s}\n",
               trace_header_json(trace, ceilings).c_str());
}

}  // namespace headroom

#include <cmath>
#include <map>
#include <unordered_map>

#include "analysis/documents/json_cursor.hpp"
#include "analysis/documents/trace_file.hpp"
#include "analysis/documents/trace_header.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

constexpr std::size_t largest_header = std::size_t{64} << 20;
constexpr double latest_microsecond = longest_trace.value() * 1e6;
/// Of all events together, which the analysis adds up.
constexpr Nanos longest_total = 100 * to_nanos(longest_trace);

/// The members that matter, as any tool may have ordered them.
struct Event {
  std::string category;
  std::string name;
  double pid = 0;
  double tid = 0;
  double start = 0;
  double duration = 0;
  double type = -1;
  double amount = 0;
  double call = no_index;
  double id = no_index;
  double op = no_index;
  double source = no_index;
  double forward = no_index;
  double backward = 0;
  std::vector<double> after;
};

class EventReader {
 public:
  EventReader(JsonCursor& json, Timeline& trace) : json_(json), trace_(trace) {}

  void read_one() {
    event_.category.clear();
    event_.name.clear();
    event_.pid = event_.tid = event_.start = event_.duration = event_.amount = event_.backward = 0;
    event_.type = -1;
    event_.call = event_.id = event_.op = event_.source = event_.forward = no_index;
    event_.after.clear();
    json_.object([this](std::string_view key) { read_member(key); });
    if (event_.category == work_category) return add_work();
    if (event_.category == call_category) return add_call();
    if (event_.category == operator_category) return add_operator();
    if (const auto kind = from_name<SpanKind>(event_.category)) add_span(*kind);
  }

  /// A wait for work that the file lacks is left out: a tool may have cut the trace to a window.
  void finish() {
    for (const auto& [work, id] : awaited_ids_) {
      if (const auto found = work_by_id_.find(id); found != work_by_id_.end())
        trace_.waits.push_back({work, found->second});
    }
    const auto find_operator = [&](std::uint32_t& id) {
      const auto found = id == no_index ? operators_by_id_.end() : operators_by_id_.find(id);
      id = found == operators_by_id_.end() ? no_index : found->second;
    };
    const auto check_source = [&](std::uint32_t& source) {
      if (source >= trace_.sources.size()) source = no_index;
    };
    for (Call& call : trace_.calls) {
      find_operator(call.op);
      check_source(call.source);
    }
    for (TracedOperator& op : trace_.operators) {
      find_operator(op.parent);
      find_operator(op.forward);
      check_source(op.source);
    }
    trace_.sort_operators();
  }

 private:
  /// Other tools' events may hold text under the same keys.
  void read_number(double& number) {
    if (json_.at_number()) {
      number = json_.number();
    } else {
      number = -1;
      json_.skip_value();
    }
  }

  void read_member(std::string_view key) {
    if (key == "ts") return read_number(event_.start);
    if (key == "dur") return read_number(event_.duration);
    if (key == "pid") return read_number(event_.pid);
    if (key == "tid") return read_number(event_.tid);
    if (key == "args") return json_.object([this](std::string_view inner) { read_argument(inner); });
    if (key == "ph") return static_cast<void>(json_.string());
    // The header names work and calls, so their events' names need no copy.
    if (key == "name" && (event_.category == work_category || event_.category == call_category))
      return static_cast<void>(json_.string());
    if (key != "cat" && key != "name") return json_.skip_value();
    std::string& words = key == "cat" ? event_.category : event_.name;
    words = json_.string();
  }

  void read_argument(std::string_view key) {
    if (key == "type") return read_number(event_.type);
    if (key == "call") return read_number(event_.call);
    if (key == "id") return read_number(event_.id);
    if (key == "op") return read_number(event_.op);
    if (key == "source") return read_number(event_.source);
    if (key == "forward") return read_number(event_.forward);
    if (key == "backward") return read_number(event_.backward);
    if (key == "after" && json_.at_array())
      return json_.array([this] { read_number(event_.after.emplace_back()); });
    if (key == "bytes" || key == "blocks" || key == "amount") return read_number(event_.amount);
    json_.skip_value();
  }

  double checked(double value, double most, const char* member) const {
    if (value < 0 || value > most)
      json_.fail(fmt::format("an event's {} is missing or out of range", member));
    return value;
  }
  std::uint32_t index(double value, const char* member) const {
    return static_cast<std::uint32_t>(checked(value, no_index, member));
  }
  int id(double value, const char* member) const {
    return static_cast<int>(checked(value, std::numeric_limits<int>::max(), member));
  }
  Nanos start() const { return std::llround(checked(event_.start, latest_microsecond, "ts") * 1000); }
  /// Once for each event.
  Nanos end() {
    const Nanos duration = std::llround(checked(event_.duration, latest_microsecond, "dur") * 1000);
    total_ += duration;
    if (total_ > longest_total) json_.fail("its events last for decades in all");
    return start() + duration;
  }
  std::uint64_t amount() const {
    return static_cast<std::uint64_t>(checked(event_.amount, static_cast<double>(largest_amount), "size"));
  }

  std::uint32_t thread() {
    const TracedThread named{id(event_.pid, "pid"), id(event_.tid, "tid")};
    const auto [entry, added] =
        threads_.try_emplace({named.process, named.id}, static_cast<std::uint32_t>(threads_.size()));
    if (added) trace_.threads.push_back(named);
    return entry->second;
  }

  std::uint16_t queue() {
    const auto [entry, added] = queues_.try_emplace({event_.pid, event_.tid});
    if (!added) return entry->second;
    const double number = event_.tid - event_.pid - queue_track_offset;
    // `link_timeline` finds the device.
    return entry->second = trace_.add_queue(
               {0, number > 0 && number < no_index ? static_cast<std::uint32_t>(number) : 0});
  }

  void add_work() {
    const auto place = static_cast<std::uint32_t>(trace_.work.size());
    if (event_.id != no_index) work_by_id_[index(event_.id, "id")] = place;
    for (const double after : event_.after) awaited_ids_.emplace_back(place, index(after, "after"));
    TracedWork& work = trace_.work.emplace_back();
    work.start = start();
    work.end = end();
    work.amount = amount() & largest_amount;
    work.queue = queue();
    work.type = index(event_.type, "type");
    work.call = index(event_.call, "call");
  }

  void add_call() {
    trace_.calls.push_back({start(), end(), index(event_.type, "type"), thread(), index(event_.call, "call"),
                            index(event_.op, "op"), index(event_.source, "source")});
  }

  void add_operator() {
    operators_by_id_[index(event_.id, "id")] = static_cast<std::uint32_t>(trace_.operators.size());
    trace_.operators.push_back({start(), end(), index(event_.type, "type"), thread(), index(event_.op, "op"),
                                index(event_.source, "source"), index(event_.forward, "forward"),
                                event_.backward > 0});
  }

  void add_span(SpanKind kind) {
    TracedSpan span{start(), end(), amount(), kind, thread()};
    if (kind == SpanKind::range) {
      const auto [name, added] =
          range_names_.try_emplace(event_.name, static_cast<std::uint32_t>(range_names_.size()));
      if (added) trace_.range_names.push_back(event_.name);
      span.name = name->second;
    }
    trace_.spans.push_back(span);
  }

  JsonCursor& json_;
  Timeline& trace_;
  Event event_;
  Nanos total_ = 0;
  std::map<std::pair<int, int>, std::uint32_t> threads_;
  std::map<std::pair<double, double>, std::uint16_t> queues_;
  std::map<std::string, std::uint32_t> range_names_;
  std::unordered_map<std::uint32_t, std::uint32_t> work_by_id_;
  std::unordered_map<std::uint32_t, std::uint32_t> operators_by_id_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> awaited_ids_;
};

template <class Timed>
void check_types(const std::vector<Timed>& events, std::size_t types, const std::string& origin) {
  for (const Timed& event : events) {
    if (event.type >= types)
      throw InputError(
          fmt::format("{} is damaged: an event has type {}, which is not listed", origin, event.type));
  }
}

}  // namespace

SavedTrace read_saved_trace(JsonCursor& json, std::size_t length) {
  const std::string& origin = json.origin();
  SavedTrace saved;
  // Room that is never filled costs no memory, and growing would hold two copies at once.
  constexpr std::size_t shortest_event = 100;
  saved.trace.work.reserve(length / shortest_event);
  saved.trace.calls.reserve(saved.trace.work.capacity());

  EventReader events(json, saved.trace);
  bool has_header = false;
  json.object([&](std::string_view key) {
    if (key == "traceEvents") return json.array([&] { events.read_one(); });
    if (key != "headroom") return json.skip_value();
    std::string header;
    json.raw_value(largest_header, header);
    read_trace_header(header, origin, saved);
    has_header = true;
  });
  json.expect_end();
  events.finish();
  if (!has_header) {
    throw InputError(
        origin +
        " is another tool's trace. Headroom reads those of PyTorch's profiler, Nsight Systems' SQLite "
        "exports, and its own from `headroom run --trace FILE -- PROGRAM`");
  }
  check_types(saved.trace.work, saved.trace.work_types.size(), origin);
  check_types(saved.trace.calls, saved.trace.call_types.size(), origin);
  check_types(saved.trace.operators, saved.trace.operator_types.size(), origin);
  return saved;
}

}  // namespace headroom

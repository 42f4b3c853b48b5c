#include "machine/collectors/spool_reader.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <tuple>
#include <utility>

#include "analysis/ingest/link_timeline.hpp"
#include "analysis/ingest/traces/trace_builder.hpp"
#include "analysis/model/gathering.hpp"
#include "analysis/model/recorded_launch.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

using spool::Kind;
using spool::Record;

template <class List>
std::uint32_t next_index(const List& list) {
  return static_cast<std::uint32_t>(list.size());
}

template <class Enum>
bool is_valid(std::uint8_t value) {
  return value < enum_names(Enum{}).size();
}

template <class Plain>
Plain plain_from(std::string_view bytes) {
  Plain plain = {};
  if (bytes.size() == sizeof plain) std::memcpy(static_cast<void*>(&plain), bytes.data(), sizeof plain);
  return plain;
}

std::vector<OperatorInput> inputs_of(const spool::LibraryOperands& operands) {
  std::vector<OperatorInput> inputs;
  for (const spool::LibraryTensor& tensor : operands) {
    if (tensor.rank < 1 || tensor.rank > static_cast<int>(tensor.shape.size())) break;
    TracedTensor described = {tensor.element, {tensor.shape.begin(), tensor.shape.begin() + tensor.rank}};
    if (tensor.strides != decltype(tensor.strides){})
      described.strides.assign(tensor.strides.begin(), tensor.strides.begin() + tensor.rank);
    inputs.push_back({OperatorInput::Kind::tensor, {described}});
  }
  return inputs;
}

/// The buffers of each kernel and grid, over all processes.
class LaunchBuffers {
 public:
  void add(KernelTraffic buffers) {
    constexpr std::size_t most_launches = 4096;
    const auto key = std::tuple(buffers.name, buffers.blocks, buffers.block);
    const auto known = launches_.find(key);
    if (known == launches_.end()) {
      if (launches_.size() < most_launches) launches_.emplace(key, std::move(buffers));
    } else if (known->second.bytes != buffers.bytes) {
      // They are timed together, so no one size holds for them.
      known->second.bytes = Bytes(0);
    } else {
      known->second.most_bytes = std::max(known->second.most_bytes, buffers.most_bytes);
      auto& kept = known->second.launches;
      if (kept.size() > 1 && !buffers.launches.empty()) kept.pop_back();
      kept.insert(kept.end(), buffers.launches.begin(), buffers.launches.end());
    }
  }

  std::vector<KernelTraffic> large() const {
    std::vector<KernelTraffic> found;
    for (const auto& [key, buffers] : launches_) {
      if (buffers.bytes >= Bytes(spool::least_judged_buffers)) found.push_back(buffers);
    }
    return found;
  }

 private:
  std::map<std::tuple<std::string, double, double>, KernelTraffic> launches_;
};

/// Adds one process's spool to the trace. Its ids mean nothing outside it, so each is mapped to the trace's.
class SpoolReader {
 public:
  SpoolReader(Spooled& spooled, Nanos origin, std::uint32_t& last_correlation, LaunchBuffers& buffers)
      : spooled_(spooled),
        trace_(spooled.trace),
        origin_(origin),
        base_(last_correlation),
        last_correlation_(last_correlation),
        buffers_(buffers) {}

  void read(const std::string& path) {
    file_.open(path, std::ios::binary);
    if (!file_.read(reinterpret_cast<char*>(&header_), sizeof header_) || header_.process == 0) {
      return add_once(trace_.facts.problems,
                      "a process could not write its records, so the disk that holds TMPDIR is probably "
                      "full; set TMPDIR to another");
    }
    file_.seekg(spool::header_size);
    const std::size_t first_work = trace_.work.size();
    for (Record record; next(record) && record.kind != Kind::end;) add(record);
    mark_returned_downloads(first_work);
    add_queue_waits(trace_, first_work, std::move(event_uses_));

    TraceFacts& facts = trace_.facts;
    for (const auto& [number, index] : devices_) describe_device(number, facts.devices[index]);
    facts.framework = std::max(facts.framework, header_.framework);
    facts.dropped += static_cast<double>(header_.dropped);
    if (header_.holds_records) facts.cut_short = true;
  }

 private:
  bool next(Record& record) {
    // Its writer may be running, and in the middle of the next.
    if (records_read_++ >= header_.records) return false;
    if (next_ == batch_.size()) {
      batch_.resize(4096);
      file_.read(reinterpret_cast<char*>(batch_.data()),
                 static_cast<std::streamsize>(batch_.size() * sizeof record));
      batch_.resize(static_cast<std::size_t>(file_.gcount()) / sizeof record);
      next_ = 0;
    }
    if (batch_.empty()) return false;
    record = batch_[next_++];
    return true;
  }

  void add(const Record& record) {
    if (record.kind == Kind::work && is_valid<WorkKind>(record.detail)) add_work(record);
    if (record.kind == Kind::call && is_valid<CallKind>(record.detail)) add_call(record);
    if (record.kind == Kind::span && is_valid<SpanKind>(record.detail)) add_span(record);
    if (record.kind == Kind::text) texts_[record.name] = following(record.amount);
    if (record.kind == Kind::library_call) add_library_call(record);
    if (record.kind == Kind::frame)
      spooled_.callers[correlation(record)].push_back({texts_[record.name], record.amount});
    if (record.kind == Kind::learned)
      spooled_.learned.push_back(
          {texts_[record.name], header_.process, -static_cast<Nanos>(record.amount) - origin_});
    if (record.kind == Kind::sample) {
      spooled_.samples.push_back({record.start - origin_, record.end - origin_, device(record.device),
                                  plain_from<CounterValues>(following(sizeof(CounterValues)))});
    }
    if (record.kind == Kind::no_counters) trace_.facts.no_counters = texts_[record.name];
    if (record.kind == Kind::gave_way) spooled_.gave_way = record.start - origin_;
    if (record.kind == Kind::buffers) add_buffers(record);
    if (record.kind == Kind::launch_part) add_launch_part(record);
    if (record.kind == Kind::device) device_records_[record.device] = record;
    if (record.kind == Kind::returned_download) returned_.push_back(base_ + record.correlation);
    if (record.kind == Kind::event)
      event_uses_.push_back({record.flag, record.lane, base_ + record.correlation, record.amount});
    if (record.kind == Kind::problem) add_once(trace_.facts.problems, texts_[record.name]);
    if (record.kind == Kind::note) add_once(trace_.facts.notes, texts_[record.name]);
  }

  std::string following(std::size_t count) {
    std::string bytes;
    for (Record part; bytes.size() < count && next(part);)
      bytes.append(spool::bytes_in(part).substr(0, count - bytes.size()));
    return bytes;
  }

  void add_library_call(const Record& record) {
    const auto [type, added] =
        library_types_.try_emplace({record.name, record.extra}, next_index(spooled_.library_types));
    if (added)
      spooled_.library_types.push_back(
          {texts_[record.name], inputs_of(plain_from<spool::LibraryOperands>(texts_[record.extra]))});
    spooled_.library_calls.push_back(
        {record.start - origin_, record.end - origin_, type->second, thread(record.lane)});
  }

  void add_buffers(const Record& record) {
    KernelTraffic buffers{texts_[record.name], Bytes(static_cast<double>(record.start))};
    buffers.blocks = static_cast<double>(record.amount);
    buffers.block = record.extra;
    buffers.most_bytes = Bytes(static_cast<double>(record.end));
    if (launch_) buffers.launches.push_back(std::exchange(launch_, nullptr));
    buffers_.add(std::move(buffers));
  }

  void add_launch_part(const Record& record) {
    const auto part = static_cast<LaunchPart>(record.detail);
    const std::string& text = texts_[record.name];
    if (part == LaunchPart::range && text.size() == sizeof(LaunchRange)) {
      launch_ = std::make_shared<RecordedLaunch>();
      text.copy(reinterpret_cast<char*>(&launch_->range), text.size());
    }
    if (!launch_) return;
    if (part == LaunchPart::options) launch_->options += text;
    if (part == LaunchPart::source) launch_->source += text;
    if (part > LaunchPart::source) launch_->arguments.push_back({part, text, record.amount, record.lane});
  }

  std::uint32_t correlation(const Record& record) {
    if (record.correlation == 0) return no_index;
    last_correlation_ = std::max(last_correlation_, base_ + record.correlation);
    return base_ + record.correlation;
  }

  std::uint32_t thread(std::uint32_t id) {
    const auto [entry, added] = threads_.try_emplace(id, next_index(trace_.threads));
    if (added) trace_.threads.push_back({header_.process, static_cast<int>(id)});
    return entry->second;
  }

  std::uint32_t device(std::uint32_t number) {
    const auto [entry, added] = devices_.try_emplace(number, next_index(trace_.facts.devices));
    if (added) trace_.facts.devices.emplace_back();
    return entry->second;
  }

  void describe_device(std::uint32_t number, TracedDevice& device) {
    const Record& record = device_records_[number];
    device = {header_.api,     std::string(trim(texts_[record.name])), texts_[record.extra],
              header_.process, static_cast<int>(record.amount),        record.flag};
  }

  void add_work(const Record& record) {
    // A program whose grids never stop changing gets types without them.
    constexpr std::size_t most_shaped_types = 20'000;
    auto key =
        std::tuple(record.name, record.detail, record.host_memory, record.device, record.extra, record.flag);
    auto type = work_types_.find(key);
    spool::KernelShape shape = {{}, record.extra};
    if (type == work_types_.end() && record.flag) {
      shape = plain_from<spool::KernelShape>(texts_[record.extra]);
      if (work_types_.size() >= most_shaped_types) {
        shape = {{}, shape.block};
        key = {record.name, record.detail, record.host_memory, record.device, shape.block, false};
        type = work_types_.find(key);
      }
    }
    if (type == work_types_.end()) {
      type = work_types_.emplace(key, next_index(trace_.work_types)).first;
      WorkType described{static_cast<WorkKind>(record.detail),
                         demangled(texts_[record.name]),
                         device(record.device),
                         shape.block,
                         std::nullopt,
                         false,
                         shape.grid,
                         shape.registers,
                         shape.shared_bytes};
      described.communicates =
          described.kind == WorkKind::kernel && header_.api == Api::cuda && communicates(described.name);
      if (record.host_memory != 0 && is_valid<MemoryKind>(record.host_memory)) {
        described.host_memory = static_cast<MemoryKind>(record.host_memory);
      }
      trace_.work_types.push_back(std::move(described));
    }
    const auto [queue, new_queue] = queues_.try_emplace({record.device, record.lane});
    if (new_queue) queue->second = trace_.add_queue({device(record.device), record.lane});
    TracedWork& work = trace_.work.emplace_back();
    work.start = record.start - origin_;
    work.end = record.end - origin_;
    work.amount = record.amount & largest_amount;
    work.queue = queue->second;
    work.type = type->second;
    work.call = correlation(record);
  }

  void add_call(const Record& record) {
    const auto key = std::tuple(record.name, record.detail, record.flag, record.extra);
    const auto [type, added] = call_types_.try_emplace(key, next_index(trace_.call_types));
    if (added) {
      trace_.call_types.push_back(
          {static_cast<CallKind>(record.detail), texts_[record.name], record.flag, record.extra});
    }
    trace_.calls.push_back({record.start - origin_, record.end - origin_, type->second, thread(record.lane),
                            correlation(record)});
  }

  void add_span(const Record& record) {
    TracedSpan span{record.start - origin_, std::max(record.start, record.end) - origin_,
                    record.amount & largest_amount, static_cast<SpanKind>(record.detail),
                    thread(record.lane)};
    if (span.kind == SpanKind::range) {
      const auto [name, added] = range_names_.try_emplace(record.name, next_index(trace_.range_names));
      if (added) trace_.range_names.push_back(texts_[record.name]);
      span.name = name->second;
    }
    trace_.spans.push_back(span);
  }

  void mark_returned_downloads(std::size_t first_work) {
    std::sort(returned_.begin(), returned_.end());
    std::map<std::uint32_t, std::uint32_t> marked_types;
    for (std::size_t index = first_work; index < trace_.work.size() && !returned_.empty(); ++index) {
      TracedWork& work = trace_.work[index];
      if (trace_.type_of(work).kind != WorkKind::h2d) continue;
      if (!std::binary_search(returned_.begin(), returned_.end(), work.call)) continue;
      const auto [type, added] = marked_types.try_emplace(work.type, next_index(trace_.work_types));
      if (added) {
        WorkType marked = trace_.type_of(work);
        marked.returns_download = true;
        trace_.work_types.push_back(std::move(marked));
      }
      work.type = type->second;
    }
  }

  Spooled& spooled_;
  Timeline& trace_;
  Nanos origin_;
  std::uint32_t base_;
  std::uint32_t& last_correlation_;
  LaunchBuffers& buffers_;
  std::ifstream file_;
  spool::Header header_{};
  std::vector<Record> batch_;
  std::size_t next_ = 0;
  std::uint64_t records_read_ = 0;
  std::map<std::uint32_t, std::string> texts_;
  std::map<std::uint32_t, Record> device_records_;
  std::map<std::uint32_t, std::uint32_t> devices_;
  std::map<std::uint32_t, std::uint32_t> threads_;
  std::map<std::uint32_t, std::uint32_t> range_names_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint16_t> queues_;
  std::map<std::tuple<std::uint32_t, std::uint8_t, std::uint8_t, std::uint32_t, std::uint32_t, bool>,
           std::uint32_t>
      work_types_;
  std::map<std::tuple<std::uint32_t, std::uint8_t, bool, std::uint32_t>, std::uint32_t> call_types_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> library_types_;
  std::vector<std::uint32_t> returned_;
  std::vector<EventUse> event_uses_;
  std::shared_ptr<RecordedLaunch> launch_;
};

}  // namespace

std::string demangled(const std::string& symbol) {
  if (!starts_with(symbol, "_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

SpoolProgress progress_of(const std::vector<std::string>& paths) {
  SpoolProgress progress;
  for (const std::string& path : paths) {
    spool::Header header{};
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
    progress.records += header.records;
    if (header.process <= 0 || ::kill(header.process, 0) != 0) continue;
    progress.writer_is_running = true;
    progress.holds_records = progress.holds_records || header.holds_records;
  }
  return progress;
}

void tell_collectors(const std::vector<std::string>& paths, spool::Wish wish) {
  for (const std::string& path : paths) {
    std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
    spool::Header header{};
    // A file with no header yet is still being made.
    if (file.read(reinterpret_cast<char*>(&header), sizeof header) && header.process != 0)
      file.seekp(offsetof(spool::Header, wish)).put(static_cast<char>(wish));
  }
}

Spooled read_spools(const std::vector<std::string>& paths, Nanos origin) {
  const std::size_t records = progress_of(paths).records;
  Spooled spooled;
  Timeline& trace = spooled.trace;
  // Room that is never filled costs no memory, and growing would hold two copies at once.
  trace.work.reserve(records);
  trace.calls.reserve(records);
  std::uint32_t last_correlation = 0;
  trace.facts.records_waits = true;
  LaunchBuffers buffers;
  for (const std::string& path : paths) SpoolReader(spooled, origin, last_correlation, buffers).read(path);
  trace.facts.traffic = buffers.large();
  return spooled;
}

}  // namespace headroom

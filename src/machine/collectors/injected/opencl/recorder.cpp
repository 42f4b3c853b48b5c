#include "machine/collectors/injected/opencl/recorder.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>

namespace headroom::spool {
namespace {

using Lock = std::lock_guard<std::recursive_mutex>;

/// A program that never waits has its finished commands collected this often.
constexpr std::uint32_t collection_interval = 256;
constexpr std::size_t most_pending = std::size_t{1} << 21;

template <class Value>
Value device_info(cl_device_id device, cl_device_info question) {
  Value value{};
  driver().clGetDeviceInfo(device, question, sizeof value, &value, nullptr);
  return value;
}

bool read_time(cl_event event, cl_profiling_info question, Nanos& time) {
  return driver().clGetEventProfilingInfo(event, question, sizeof time, &time, nullptr) == CL_SUCCESS;
}

/// Asking the kernel costs as much as all the rest of a record.
std::uint32_t cached_thread_id(const Recorder* recorder) {
  thread_local std::pair<const Recorder*, std::uint32_t> known{};
  if (known.first != recorder) known = {recorder, thread_id()};
  return known.second;
}

}  // namespace

std::atomic<Recorder*>& Recorder::current() {
  // A forked child gets a recorder and a spool of its own.
  static std::atomic<Recorder*> recorder{
      (::pthread_atfork(nullptr, nullptr, [] { current() = nullptr; }), nullptr)};
  return recorder;
}

Recorder& Recorder::instance() {
  if (Recorder* recorder = current().load()) return *recorder;
  static std::mutex creation;
  const std::lock_guard<std::mutex> lock(creation);
  if (current().load() == nullptr) current() = new Recorder;
  return *current().load();
}

Record Recorder::call_record(CallKind kind, const char* name, Nanos start) {
  Record call = timed_record(Kind::call, kind, start, now(), cached_thread_id(this));
  call.name = writer_.intern(name);
  return call;
}

std::uint32_t Recorder::device_number(cl_device_id id) {
  const auto known =
      std::find_if(devices_.begin(), devices_.end(), [&](const Device& one) { return one.id == id; });
  const auto number = static_cast<std::uint32_t>(known - devices_.begin());
  if (known != devices_.end()) return number;
  devices_.push_back({id, std::nullopt});
  Record record;
  record.kind = Kind::device;
  record.device = number;
  record.name = writer_.intern(device_info<std::array<char, 1024>>(id, CL_DEVICE_NAME).data());
  record.amount = device_info<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS);
  record.flag = device_info<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
  writer_.write(record);
  return number;
}

void Recorder::add_queue(cl_command_queue queue, cl_device_id device, QueueRequest request) {
  const Lock lock(mutex_);
  // Registered after the driver's own exit handlers, so that it runs before them.
  if (last_queue_ == 0) {
    std::atexit([] {
      if (Recorder* recorder = current().load()) recorder->finish();
    });
  }
  Queue& entry = queues_[queue];
  entry.request = std::move(request);
  entry.number = ++last_queue_;
  entry.device = device_number(device);
}

std::optional<QueueRequest> Recorder::hidden_request(cl_command_queue queue) {
  const Lock lock(mutex_);
  const auto entry = queues_.find(queue);
  if (entry == queues_.end() || entry->second.request.profiling) return std::nullopt;
  return entry->second.request;
}

void Recorder::set_pending(std::size_t count) {
  if ((count == 0) != (pending_ == 0)) writer_.set_holds_records(count != 0);
  pending_ = count;
}

/// The command waits before the work with the id `starts`, and is over before that with `ends`.
void Recorder::write_events(const Queue& queue, const CommandEvents& events, std::uint32_t starts,
                            std::uint32_t ends) {
  for (cl_uint index = 0; events.after != nullptr && index < events.waits; ++index) {
    // A user event has no queue, and may have the address of a command's event that was released.
    cl_command_queue source = nullptr;
    driver().clGetEventInfo(events.after[index], CL_EVENT_COMMAND_QUEUE, sizeof(void*), &source, nullptr);
    if (source != nullptr) writer_.write(event_record(true, queue.number, events.after[index], starts));
  }
  if (events.given != nullptr) writer_.write(event_record(false, queue.number, *events.given, ends));
}

void Recorder::add_marker(cl_command_queue queue, const CommandEvents& events) {
  const Lock lock(mutex_);
  const auto entry = queues_.find(queue);
  if (entry != queues_.end())
    write_events(entry->second, events, last_correlation_ + 1, last_correlation_ + 1);
}

void Recorder::add_command(cl_command_queue queue, cl_event event, Record call, Record work,
                           bool returns_download, const CommandEvents& events) {
  const Lock lock(mutex_);
  call.correlation = work.correlation = ++last_correlation_;
  writer_.write(call);
  if (returns_download) {
    Record mark;
    mark.kind = Kind::returned_download;
    mark.correlation = call.correlation;
    writer_.write(mark);
  }
  const auto entry = queues_.find(queue);
  if (entry == queues_.end() || pending_ == most_pending) {
    driver().clReleaseEvent(event);
    writer_.count_dropped(1);
  } else {
    write_events(entry->second, events, work.correlation, work.correlation + 1);
    work.lane = entry->second.number;
    work.device = entry->second.device;
    work.flag = call.flag;
    entry->second.pending.push_back({event, call.start, call.end, work});
    set_pending(pending_ + 1);
  }
  if (call.flag || last_correlation_ % collection_interval == 0) collect_finished();
}

/// Whether the command is over.
bool Recorder::collect(const Command& command) {
  cl_int status = CL_COMPLETE;
  driver().clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (status > CL_COMPLETE) return false;
  Record work = command.work;
  Nanos queued = 0;
  if (!read_time(command.event, CL_PROFILING_COMMAND_QUEUED, queued) ||
      !read_time(command.event, CL_PROFILING_COMMAND_START, work.start) ||
      !read_time(command.event, CL_PROFILING_COMMAND_END, work.end) || work.end < work.start) {
    writer_.count_dropped(1);
    return true;
  }
  // The command was queued during its call, which bounds the offset between the two clocks. The offset
  // moves only when a command contradicts it, so it follows drift and adds no jitter.
  const Nanos least = command.call_start - std::min(queued, work.start);
  const Nanos most = std::max(least, command.call_end - (work.flag ? work.end : queued));
  std::optional<Nanos>& offset = devices_[work.device].clock_offset;
  offset = std::clamp(offset.value_or(least), least, most);
  work.start += *offset;
  work.end += *offset;
  writer_.write(work);
  return true;
}

void Recorder::collect_from(Queue& queue) {
  while (!queue.pending.empty() && collect(queue.pending.front())) {
    cl_event event = queue.pending.front().event;
    queue.pending.pop_front();
    set_pending(pending_ - 1);
    driver().clReleaseEvent(event);
  }
}

void Recorder::collect_finished() {
  const Lock lock(mutex_);
  if (pending_ == 0) return;
  const Nanos start = now();
  for (auto entry = queues_.begin(); pending_ > 0 && entry != queues_.end(); ++entry)
    collect_from(entry->second);
  // A long pause must not pass for the program's own.
  constexpr Nanos noticeable = 15'000;
  const Nanos end = now();
  if (end - start > noticeable)
    writer_.write(timed_record(Kind::span, SpanKind::tracing, start, end, cached_thread_id(this)));
}

void Recorder::finish() {
  const Lock lock(mutex_);
  for (auto& entry : queues_) {
    for (const Command& command : entry.second.pending) {
      if (!collect(command)) writer_.count_dropped(1);
    }
    entry.second.pending.clear();
  }
  set_pending(0);
}

void Recorder::add_mapping(const void* address, std::size_t bytes) {
  const Lock lock(mutex_);
  mappings_[static_cast<const char*>(address)] = bytes;
}

void Recorder::remove_mapping(const void* address) {
  const Lock lock(mutex_);
  mappings_.erase(static_cast<const char*>(address));
}

MemoryKind Recorder::memory_at(const void* address) {
  const Lock lock(mutex_);
  const auto* byte = static_cast<const char*>(address);
  auto mapping = mappings_.upper_bound(byte);
  if (mapping == mappings_.begin()) return MemoryKind::pageable;
  --mapping;
  return byte < mapping->first + mapping->second ? MemoryKind::pinned : MemoryKind::pageable;
}

}  // namespace headroom::spool

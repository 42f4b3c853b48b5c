#pragma once

// How a hook queues a command and records it.

#include "machine/collectors/injected/opencl/recorder.hpp"

namespace headroom::spool {

struct Command {
  WorkKind kind;
  std::size_t amount = 0;
  const void* host = nullptr;
  std::string_view name;
  std::size_t block = 0;
  cl_kernel kernel = nullptr;
  LaunchRange range = {};
};

inline RecentCopies& recent_downloads() {
  thread_local RecentCopies downloads;
  return downloads;
}

/// Points the events at a copy of their wait list. Some programs chain commands through one variable, against
/// the specification, and the driver then writes the new event over the one that was waited for.
class WaitList {
 public:
  explicit WaitList(CommandEvents& events) {
    if (events.after == nullptr || events.given == nullptr) return;
    copy_.assign(events.after, events.after + events.waits);
    events.after = copy_.data();
  }

 private:
  std::vector<cl_event> copy_;
};

/// Calls `enqueue` with an event of ours. `describe` runs only once the driver has accepted the arguments.
template <class Enqueue, class Describe>
cl_int record(const char* function, cl_command_queue queue, cl_bool blocking, CommandEvents events,
              Enqueue enqueue, Describe describe) {
  Recorder& recorder = Recorder::instance();
  cl_event* const wanted = events.given;
  WaitMeter meter;
  if (blocking != CL_FALSE) meter.begin();
  const Nanos start = now();
  if (!recorder.writer().in_window(start)) return enqueue(wanted);
  const WaitList awaited(events);
  cl_event own = nullptr;
  const cl_int status = enqueue(wanted != nullptr ? wanted : &own);
  if (status != CL_SUCCESS) return status;
  Record call = recorder.call_record(CallKind::copy, function, start);
  call.flag = blocking != CL_FALSE;
  if (call.flag) meter.end(recorder.writer());
  if (wanted != nullptr) driver().clRetainEvent(own = *wanted);

  const Command command = describe();
  if (command.kind == WorkKind::kernel || command.kind == WorkKind::memset) {
    call.detail = static_cast<std::uint8_t>(CallKind::launch);
  }
  Record work = timed_record(Kind::work, command.kind, 0, 0, 0);
  work.name = recorder.writer().intern(command.name);
  work.amount = command.amount;
  work.extra = static_cast<std::uint32_t>(command.block);
  if (command.kernel != nullptr) {
    recorder.with_arguments([&](KernelArguments& arguments) {
      arguments.add_launch(command.kernel, work, command.range, recorder.writer());
    });
  }
  if (command.host != nullptr) work.host_memory = static_cast<std::uint8_t>(recorder.memory_at(command.host));
  RecentCopies& downloads = recent_downloads();
  if (command.kind == WorkKind::d2h) downloads.wrote(command.host, command.amount);
  const bool returns_download = command.kind == WorkKind::h2d && downloads.take(command.host, command.amount);
  recorder.add_command(queue, own, call, work, returns_download, events);
  return status;
}

inline Command transfer(WorkKind kind, std::size_t bytes, const void* host = nullptr) {
  return {kind, bytes, host};
}
inline Command unjudged(std::string_view name, std::size_t bytes = 0) {
  return {WorkKind::other, bytes, nullptr, name};
}

template <class Map, class Size>
void* record_map(const char* function, cl_command_queue queue, cl_bool blocking, CommandEvents events,
                 cl_int* status, Map map, Size size) {
  void* mapped = nullptr;
  const auto enqueue = [&](cl_event* ours) {
    cl_int result = CL_SUCCESS;
    mapped = map(ours, &result);
    return result;
  };
  const cl_int result =
      record(function, queue, blocking, events, enqueue, [&] { return unjudged("map", size()); });
  if (result == CL_SUCCESS) Recorder::instance().add_mapping(mapped, size());
  if (status != nullptr) *status = result;
  return mapped;
}

inline std::size_t volume(const size_t* region) { return region[0] * region[1] * region[2]; }

}  // namespace headroom::spool

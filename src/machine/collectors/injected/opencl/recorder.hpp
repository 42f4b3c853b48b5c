#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "machine/collectors/injected/host_process.hpp"
#include "machine/collectors/injected/opencl/kernel_arguments.hpp"

namespace headroom::spool {

/// What a program asked for when it created a queue.
struct QueueRequest {
  bool profiling = false;
  std::vector<cl_queue_properties> properties;  ///< With their final zero; empty if it gave no list.
};

/// The events that a command waits for, and the one that the program was given for it, if any.
struct CommandEvents {
  cl_uint waits = 0;
  const cl_event* after = nullptr;
  cl_event* given = nullptr;
};

/// Keeps the events of queued commands until they finish, then writes their times on the host's clock.
class Recorder {
 public:
  /// OpenCL's functions carry no pointer of ours. It is never destroyed: threads may outlive `exit`.
  static Recorder& instance();

  Writer& writer() { return writer_; }
  /// A call that has just ended.
  Record call_record(CallKind kind, const char* name, Nanos start);

  void add_queue(cl_command_queue queue, cl_device_id device, QueueRequest request);
  /// Empty unless the queue profiles only because we turned that on.
  std::optional<QueueRequest> hidden_request(cl_command_queue queue);

  /// Takes over one reference to the event.
  void add_command(cl_command_queue queue, cl_event event, Record call, Record work, bool returns_download,
                   const CommandEvents& events);
  /// A marker or a barrier, which orders commands and does no work.
  void add_marker(cl_command_queue queue, const CommandEvents& events);
  void collect_finished();

  /// Calls `change` with the kernels' arguments, under the lock.
  template <class Change>
  void with_arguments(Change change) {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    change(arguments_);
  }

  /// Drivers pin the memory of a mapped buffer, which is OpenCL's way to get pinned memory.
  void add_mapping(const void* address, std::size_t bytes);
  void remove_mapping(const void* address);
  MemoryKind memory_at(const void* address);

 private:
  struct Command {
    cl_event event;
    Nanos call_start;
    Nanos call_end;
    Record work;  ///< Its flag says that the call waited for it.
  };
  struct Queue {
    QueueRequest request;
    std::uint32_t number = 0;
    std::uint32_t device = 0;
    std::deque<Command> pending;
  };
  struct Device {
    cl_device_id id;
    std::optional<Nanos> clock_offset;
  };

  Recorder() = default;
  static std::atomic<Recorder*>& current();
  std::uint32_t device_number(cl_device_id id);
  void write_events(const Queue& queue, const CommandEvents& events, std::uint32_t starts,
                    std::uint32_t ends);
  bool collect(const Command& command);
  void collect_from(Queue& queue);
  void set_pending(std::size_t count);
  void finish();

  Writer writer_{Api::opencl};
  std::recursive_mutex
      mutex_;  ///< Releasing an event can run a callback of the program's, which may call us.
  std::map<cl_command_queue, Queue> queues_;
  std::vector<Device> devices_;
  std::map<const char*, std::size_t> mappings_;
  KernelArguments arguments_;
  std::size_t pending_ = 0;
  std::uint32_t last_queue_ = 0;
  std::uint32_t last_correlation_ = 0;
};

}  // namespace headroom::spool

#pragma once

#include <array>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "machine/collectors/injected/spool_writer.hpp"

// What both collectors observe of the process that they are in.
namespace headroom::spool {

std::vector<std::string> loaded_libraries();
Framework detect_framework();
std::uint32_t thread_id();

/// Starts a thread that takes none of the program's signals.
std::thread start_thread(std::function<void()> body);

/// Measures the CPU time that a thread spends in a call that may wait.
class WaitMeter {
 public:
  void begin();
  /// Records the wait if it was long enough to have slept through.
  void end(Writer& writer) const;

 private:
  Nanos start_ = 0;
  Nanos cpu_at_start_ = 0;
};

/// Remembers where one thread's last few copies went, to notice data that comes straight back.
class RecentCopies {
 public:
  void wrote(const void* destination, std::size_t bytes) {
    targets_[next_++ % targets_.size()] = {destination, bytes};
  }
  /// Whether a recent copy wrote exactly these bytes. Each is matched once.
  bool take(const void* source, std::size_t bytes);

 private:
  struct Target {
    const void* address = nullptr;
    std::size_t bytes = 0;
  };
  std::array<Target, 8> targets_{};
  std::size_t next_ = 0;
};

}  // namespace headroom::spool

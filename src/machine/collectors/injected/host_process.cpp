#include "machine/collectors/injected/host_process.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace headroom::spool {

constexpr Nanos shortest_sleep = 500'000;

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

Framework detect_framework() {
  Framework framework = Framework::native;
  for (const std::string& path : loaded_libraries()) {
    const auto has = [&](const char* part) { return path.find(part) != std::string::npos; };
    if (has("/libtorch_python")) framework = Framework::pytorch;
    if (has("/cupy/")) framework = std::max(framework, Framework::cupy);
    if (has(".cpython-")) framework = std::max(framework, Framework::python);
  }
  return framework;
}

std::uint32_t thread_id() { return static_cast<std::uint32_t>(::syscall(SYS_gettid)); }

std::thread start_thread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread started(std::move(body));
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void WaitMeter::begin() {
  // Reading a thread's CPU time is a system call. Just after one, the thread has surely been running.
  thread_local Nanos read_at = 0;
  thread_local Nanos cpu_then = 0;
  start_ = now();
  if (start_ - read_at > shortest_sleep) {
    read_at = start_;
    cpu_then = now(CLOCK_THREAD_CPUTIME_ID);
  }
  cpu_at_start_ = cpu_then + (start_ - read_at);
}

void WaitMeter::end(Writer& writer) const {
  const Nanos finish = now();
  if (finish - start_ < shortest_sleep || !writer.in_window(start_)) return;
  Record record = timed_record(Kind::span, SpanKind::busy_wait, start_, finish, thread_id());
  record.amount =
      static_cast<std::uint64_t>(std::max<Nanos>(0, now(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start_));
  writer.write(record);
}

bool RecentCopies::take(const void* source, std::size_t bytes) {
  bool found = false;
  for (Target& target : targets_) {
    if (target.address != source || target.bytes != bytes) continue;
    target = {};
    found = true;
  }
  return found;
}

}  // namespace headroom::spool

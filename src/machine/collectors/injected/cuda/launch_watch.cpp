#include "machine/collectors/injected/cuda/launch_watch.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "machine/collectors/injected/host_process.hpp"

namespace headroom::spool {
namespace {

/// A window also ends if the program turns to other things, or if its steps are very long.
constexpr Nanos longest_idle_window = 3'000'000'000;
constexpr Nanos longest_open_window = 20'000'000'000;
constexpr std::size_t most_unwindings = 4096;
/// A program whose shapes never stop changing is not watched for ever.
constexpr int most_wakings = 8;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  return ((hash ^ (hash >> 29U)) + more) * 0x9e3779b97f4a7c15;
}

/// The same for like calls.
std::uint64_t key_of(const CUpti_CallbackData& call, const ApiFunction& function) {
  const auto* words = static_cast<const void* const*>(call.functionParams);
  if (function.launches == Launches::nothing) {
    const auto size = reinterpret_cast<std::uintptr_t>(function.linear_copy ? words[2] : nullptr);
    return mixed(reinterpret_cast<std::uintptr_t>(&function), size);
  }
  if (function.launches == Launches::graph) return reinterpret_cast<std::uintptr_t>(words[0]);
  const bool configured = function.launches == Launches::configured_kernel;
  const void* sides = configured ? words[0] : static_cast<const void*>(words + 1);
  std::array<std::uint32_t, 3> grid = {};
  if (sides != nullptr) std::memcpy(grid.data(), sides, sizeof grid);
  std::uint64_t key = reinterpret_cast<std::uintptr_t>(words[configured ? 1 : 0]);
  for (const std::uint32_t side : grid) key = mixed(key, side);
  return key;
}

bool is_of_the_system(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  for (const std::string_view start :
       {"libcuda", "libcupti", "libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
        "libnccl", "libnv", "libheadroom_trace", "libc.so", "libc-2", "libstdc++", "libpthread", "libgomp"}) {
    if (path.substr(0, start.size()) == start) return true;
  }
  return false;
}

std::string own_path() {
  char* found = ::realpath("/proc/self/exe", nullptr);
  std::string path = found == nullptr ? "" : found;
  std::free(found);
  return path;
}

}  // namespace

LaunchWatch::LaunchWatch(Writer& writer)
    : writer_(writer),
      python_(writer,
              [this](bool open) {
                const std::lock_guard<std::mutex> lock(mutex_);
                open ? repeats_.open() : repeats_.close();
                opened_ = last_launch_ = now();
              }),
      native_(!python_.is_possible()) {}

void LaunchWatch::steer(bool recording) {
  if (recording && repeats_.wants_window() && !is_learning()) python_.ask_for(true);
  if (is_learning() && (!recording || repeats_.window_is_full())) python_.ask_for(false);
}

bool LaunchWatch::on_call(const CUpti_CallbackData& call, const ApiFunction& function) {
  // The runtime's call to the driver has the same id.
  thread_local std::uint32_t last_correlation = 0;
  thread_local std::uint64_t last_key = 0;
  if (!watching_ || std::exchange(last_correlation, call.correlationId) == call.correlationId) return false;
  const std::uint64_t key = key_of(call, function);
  // What came before tells most of the places apart that make like calls.
  const std::uint64_t place = mixed(std::exchange(last_key, key), key);
  std::unique_lock<std::mutex> lock(mutex_);
  const bool novel = function.launches != Launches::nothing && repeats_.add(key);
  if (native_ && placed_.size() < most_unwindings && placed_.insert(place).second) {
    lock.unlock();
    write_callers(call.correlationId);
  } else if (!native_) {
    if (is_learning()) last_launch_ = now();
    steer(true);
  }
  return novel;
}

bool LaunchWatch::tick(std::uint32_t newest_kernel) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (std::exchange(newest_kernel_, newest_kernel) != newest_kernel && !watching_ &&
      wakings_++ < most_wakings)
    repeats_.unsettle();
  const Nanos time = now();
  const bool overdue = time - last_launch_ > longest_idle_window || time - opened_ > longest_open_window;
  if (is_learning()) steer(writer_.in_window(time) && !overdue);
  watching_ = !repeats_.is_settled();
  return watching_;
}

void LaunchWatch::write_callers(std::uint32_t correlation) {
  constexpr std::size_t deepest = 64;
  constexpr int most_frames = 12;
  const Nanos start = now();
  std::vector<std::uintptr_t> addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        auto& list = *static_cast<std::vector<std::uintptr_t>*>(found);
        list.push_back(_Unwind_GetIP(frame));
        return list.size() < deepest ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &addresses);
  static const std::string& program = *new std::string(own_path());
  int frames = 0;
  for (const std::uintptr_t address : addresses) {
    Dl_info symbol{};
    link_map* file = nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
    if (::dladdr1(reinterpret_cast<void*>(address), &symbol, reinterpret_cast<void**>(&file),
                  RTLD_DL_LINKMAP) == 0 ||
        is_of_the_system(file->l_name) || ++frames > most_frames)
      continue;
    Record record;
    record.kind = Kind::frame;
    record.correlation = correlation;
    record.name = writer_.intern(*file->l_name == '\0' ? program.c_str() : file->l_name);
    // The address is that of the instruction after the call.
    record.amount = address - file->l_addr - 1;
    writer_.write(record);
  }
  writer_.write(timed_record(Kind::span, SpanKind::tracing, start, now(), thread_id()));
}

}  // namespace headroom::spool

#pragma once

#include <cstdint>
#include <ctime>
#include <string_view>

#include "analysis/model/timeline.hpp"

// What the collectors and their reader agree on. Each collector in each process fills one spool file:
// a header, then fixed-size records up to the first empty one. Both sides come from one build, so the
// format has no version.
namespace headroom::spool {

constexpr const char* folder_variable = "HEADROOM_SPOOL";
/// The window to record, in nanoseconds of `now`.
constexpr const char* from_variable = "HEADROOM_SPOOL_FROM";
constexpr const char* until_variable = "HEADROOM_SPOOL_UNTIL";
/// These load the collectors.
constexpr const char* cuda_variable = "CUDA_INJECTION64_PATH";
constexpr const char* nvtx_variable = "NVTX_INJECTION64_PATH";
constexpr const char* layers_variable = "OPENCL_LAYERS";
constexpr const char* preload_variable = "LD_PRELOAD";
/// A program built with AddressSanitizer would refuse to start behind a preloaded library.
constexpr const char* sanitizer_variable = "ASAN_OPTIONS";
constexpr const char* sanitizer_option = "verify_asan_link_order=0";
/// Set if hardware counters are to be sampled.
constexpr const char* counters_variable = "HEADROOM_SPOOL_COUNTERS";
/// The user's choice of CUPTI.
constexpr const char* cupti_variable = "HEADROOM_CUPTI";

/// One clock for every process.
inline Nanos now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return Nanos{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// What `headroom run` asks of a collector: to write its records without delay, or to record no more.
enum class Wish : std::uint8_t { none, hurry, enough };

struct Header {
  Api api;
  Framework framework;
  int process;
  bool holds_records;  ///< The process has records in memory that it would lose if it died now.
  Wish wish;
  std::uint64_t dropped;
  std::uint64_t records;  ///< So far, which shows that the process is at work.
};
/// A multiple of every page size.
constexpr std::size_t header_size = 65536;

/// Smaller ones leave a kernel's time to fixed cost, and are not worth measuring the memory for.
constexpr std::uint64_t least_judged_buffers = 1 << 20;

enum class Kind : std::uint8_t {
  end,
  text,     ///< Defines `name`: its `amount` bytes fill the records that follow.
  problem,  ///< `name` says why the collector could not attach.
  note,
  device,  ///< `amount` is its compute units, `extra` its UUID's text, `flag` whether it shares host memory.
  work,    ///< `detail` is a WorkKind, `lane` its queue, `extra` its block size or, if `flag`, a KernelShape.
  call,    ///< `detail` is a CallKind, `lane` its thread, `flag` whether it blocks, `extra` a build's hash.
  span,    ///< `detail` is a SpanKind, `lane` its thread.
  returned_download,  ///< The copy with this correlation id reads what an earlier copy wrote.
  event,  ///< The queue in `lane` records the event in `amount`, or waits for it if `flag`. See `EventUse`.
  /// A kernel of `amount` blocks of `extra` is launched with buffers of `start` bytes, and can move `end` at
  /// most.
  buffers,
  /// Of the launch in the next `buffers`. `detail` is a LaunchPart, `name` its text, `amount` an argument's
  /// bytes, and `lane` the first argument with the same buffer.
  launch_part,
  library_call,  ///< A call from `start` to `end` on the thread in `lane`. `extra` is its LibraryOperands.
  frame,         ///< The next caller of the call with this correlation id: `amount` into the file `name`.
  /// Operators and lines are in the files whose names start with `name`, on a clock that is `amount` ahead.
  learned,
  sample,       ///< Its CounterValues fill the records that follow.
  no_counters,  ///< `name` says why.
  gave_way,     ///< At `start`, the program's own profiler took CUPTI over.
};

struct Record {
  Kind kind = Kind::end;
  std::uint8_t detail = 0;
  std::uint8_t host_memory = 0;  ///< A MemoryKind; `device` stands for none.
  bool flag = false;
  std::uint32_t name = 0;  ///< 0 is the empty text.
  Nanos start = 0;
  Nanos end = 0;
  std::uint64_t amount = 0;
  std::uint32_t lane = 0;
  std::uint32_t correlation = 0;
  std::uint32_t device = 0;
  std::uint32_t extra = 0;
};

/// The ends of the names of a `learned` record's files.
constexpr const char* learned_files[] = {"-operators.json", "-lines.json"};

// These two recur, so each is written once, as a text that holds its bytes. They have no padding.

struct KernelShape {
  std::array<std::uint32_t, 3> grid = {};
  std::uint32_t block = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
};

struct LibraryTensor {
  Element element = Element::unknown;
  int rank = 0;  ///< 0 for none.
  std::array<std::int64_t, 5> shape = {};
  std::array<std::int64_t, 5> strides = {};  ///< All 0 where they are not known.
};
/// A product's factors, its result and what is added to that; a convolution's input, output and weight; a
/// transform's input and output.
using LibraryOperands = std::array<LibraryTensor, 4>;

template <class Plain>
std::string_view bytes_in(const Plain& plain) {
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

template <class Detail>
Record timed_record(Kind kind, Detail detail, Nanos start, Nanos end, std::uint32_t lane) {
  Record record;
  record.kind = kind;
  record.detail = static_cast<std::uint8_t>(detail);
  record.start = start;
  record.end = end;
  record.lane = lane;
  return record;
}

inline Record event_record(bool waits, std::uint32_t queue, const void* event, std::uint32_t before) {
  Record record;
  record.kind = Kind::event;
  record.flag = waits;
  record.lane = queue;
  record.amount = reinterpret_cast<std::uintptr_t>(event);
  record.correlation = before;
  return record;
}

}  // namespace headroom::spool

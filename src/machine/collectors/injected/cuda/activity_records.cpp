#include "machine/collectors/injected/cuda/activity_records.hpp"

#include <cstdio>

// CUPTI fills the newest version of each record, and each version only adds fields at the end. Reading
// through the oldest that CUDA 10.2 has therefore suits whichever CUPTI is found at run time.
namespace headroom::spool {
namespace {

#if CUDA_VERSION >= 11000
using PeerCopy = CUpti_ActivityMemcpyPtoP;
#else
using PeerCopy = CUpti_ActivityMemcpy2;
#endif

template <class Version>
const Version& as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Version&>(activity);
}

ApiFunctions functions_of(const Cupti& cupti, CUpti_CallbackDomain domain) {
  constexpr CUpti_CallbackId beyond_every_id = 2048;
  ApiFunctions functions(beyond_every_id);
  for (CUpti_CallbackId id = 1; id < beyond_every_id; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr) {
      functions[id] = classify_cuda_function(name);
    }
  }
  return functions;
}

WorkKind direction_of(std::uint8_t copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return WorkKind::h2d;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return WorkKind::d2h;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
      return WorkKind::other;
    default:
      return WorkKind::d2d;
  }
}

MemoryKind memory_of(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
      return MemoryKind::pageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
      return MemoryKind::pinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
      return MemoryKind::managed;
    default:
      return MemoryKind::device;
  }
}

std::optional<SpanKind> span_of_overhead(int kind) {
  // By number, since older headers lack the later names.
  constexpr int buffer_flush = 1, instrumentation = 2, resource = 3, module_loading = 4, function_loading = 5,
                buffer_request = 7, migration_set_up = 8;
  if (kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER) return SpanKind::compile;
  switch (kind >> 16) {
    case buffer_flush:
    case instrumentation:
    case resource:
    case buffer_request:
    case migration_set_up:
      return SpanKind::tracing;
    case module_loading:
    case function_loading:
      return SpanKind::load;
    default:
      return std::nullopt;
  }
}

std::string uuid_text(const CUuuid& uuid) {
  std::string words = "GPU";
  for (std::size_t index = 0; index < sizeof uuid.bytes; ++index) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", static_cast<unsigned char>(uuid.bytes[index]));
    if (index == 0 || index == 4 || index == 6 || index == 8 || index == 10) words += '-';
    words += digits;
  }
  return words;
}

std::string_view or_empty(const char* words) { return words == nullptr ? "" : words; }

}  // namespace

ActivityRecords::ActivityRecords(Writer& writer, const Cupti& cupti)
    : writer_(writer),
      runtime_(functions_of(cupti, CUPTI_CB_DOMAIN_RUNTIME_API)),
      driver_(functions_of(cupti, CUPTI_CB_DOMAIN_DRIVER_API)) {
  std::uint64_t theirs = 0;
  cupti.timestamp(&theirs);  // The first call is slow.
  cupti.timestamp(&theirs);
  clock_offset_ = now() - static_cast<Nanos>(theirs);
}

template <class Activity>
void ActivityRecords::write_work(const Activity& activity, WorkKind kind, Record record) {
  // Work that was unfinished when the buffer was forced out has no times.
  if (activity.start == 0 || activity.end < activity.start) return writer_.count_dropped(cut_off_ ? 0 : 1);
  record.kind = Kind::work;
  record.detail = static_cast<std::uint8_t>(kind);
  record.start = host_time(activity.start);
  record.end = host_time(activity.end);
  record.lane = activity.streamId;
  record.correlation = activity.correlationId;
  record.device = activity.deviceId;
  writer_.write(record);
}

void ActivityRecords::kernel(const CUpti_Activity& activity) {
  const auto& launch = as<CUpti_ActivityKernel4>(activity);
  Record record;
  record.name = writer_.intern(or_empty(launch.name));
  record.amount = static_cast<std::uint64_t>(Nanos{launch.gridX} * launch.gridY * launch.gridZ);
  const auto count = [](std::int32_t number) { return static_cast<std::uint32_t>(number); };
  const KernelShape shape = {{count(launch.gridX), count(launch.gridY), count(launch.gridZ)},
                             count(launch.blockX * launch.blockY * launch.blockZ),
                             launch.registersPerThread,
                             count(launch.staticSharedMemory + launch.dynamicSharedMemory)};
  record.flag = true;
  record.extra = writer_.intern(bytes_in(shape));
  // A new text has a higher id than all before it.
  if (const std::uint32_t id = std::max(record.name, record.extra); id > newest_kernel_) newest_kernel_ = id;
  write_work(launch, WorkKind::kernel, record);
}

void ActivityRecords::copy(const CUpti_Activity& activity) {
  const auto& copied = as<CUpti_ActivityMemcpy>(activity);
  const WorkKind direction = direction_of(copied.copyKind);
  Record record;
  record.amount = copied.bytes;
  if (direction == WorkKind::h2d) record.host_memory = static_cast<std::uint8_t>(memory_of(copied.srcKind));
  if (direction == WorkKind::d2h) record.host_memory = static_cast<std::uint8_t>(memory_of(copied.dstKind));
  if (direction == WorkKind::other) record.name = writer_.intern("copy");
  write_work(copied, direction, record);
}

/// A loop of queries becomes one wait, and a lone query nothing.
bool ActivityRecords::ends_polling(const CUpti_ActivityAPI& api, Record& record) {
  constexpr Nanos longest_pause = 5'000'000, busy_pace = 10'000, fewest_polls = 3;
  Polling& polling = polling_[api.threadId];
  if (record.start - polling.end > longest_pause || polling.count == 0) polling = {record.start};
  polling.end = record.end;
  ++polling.count;
  if (api.returnValue == CUDA_ERROR_NOT_READY) return false;
  const Polling done = polling;
  polling_.erase(api.threadId);
  if (done.count < fewest_polls) return false;
  record.start = done.start;
  if ((done.end - done.start) / done.count < busy_pace) {
    Record busy = timed_record(Kind::span, SpanKind::busy_wait, done.start, done.end, api.threadId);
    busy.amount = static_cast<std::uint64_t>(done.end - done.start);
    writer_.write(busy);
  }
  return true;
}

void ActivityRecords::call(const CUpti_ActivityAPI& api, const ApiFunctions& functions) {
  if (api.cbid >= functions.size() || !functions[api.cbid] || api.start == 0 || api.end < api.start) return;
  const ApiFunction& function = *functions[api.cbid];
  if (!function.is_timed()) return;
  Record record =
      timed_record(Kind::call, function.kind, host_time(api.start), host_time(api.end), api.threadId);
  if (!function.polls) {
    polling_.erase(api.threadId);
  } else if (!ends_polling(api, record)) {
    return;
  }
  record.name = writer_.intern(function.name);
  record.flag = function.blocking;
  record.correlation = api.correlationId;
  writer_.write(record);
}

void ActivityRecords::marker(const CUpti_Activity& activity) {
  constexpr std::size_t most_open_ranges = 65536;
  const auto& mark = as<CUpti_ActivityMarker2>(activity);
  const bool starts = (mark.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
  if (!starts && (mark.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) == 0) return;
  // The two ends may come in either order, when they were made on different threads.
  const auto [entry, first] =
      open_ranges_.try_emplace(mark.id, timed_record(Kind::span, SpanKind::range, 0, 0, 0));
  Record& range = entry->second;
  (starts ? range.start : range.end) = host_time(mark.timestamp);
  if (starts) {
    range.name = writer_.intern(or_empty(mark.name));
    range.lane = mark.objectId.pt.threadId;
  }
  if (!first) {
    writer_.write(range);
    open_ranges_.erase(entry);
  }
  if (open_ranges_.size() > most_open_ranges) open_ranges_.erase(open_ranges_.begin());
}

void ActivityRecords::overhead(const CUpti_Activity& activity) {
  const auto& cost = as<CUpti_ActivityOverhead>(activity);
  const std::optional<SpanKind> kind = span_of_overhead(cost.overheadKind);
  if (!kind || cost.objectKind != CUPTI_ACTIVITY_OBJECT_THREAD || cost.start == 0) return;
  writer_.write(
      timed_record(Kind::span, *kind, host_time(cost.start), host_time(cost.end), cost.objectId.pt.threadId));
}

void ActivityRecords::migration(const CUpti_Activity& activity) {
  const auto& moved = as<CUpti_ActivityUnifiedMemoryCounter2>(activity);
  SpanKind kind = SpanKind::page_fault;
  if (moved.counterKind != CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT) {
    const bool inward = moved.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
    kind = inward ? SpanKind::page_in : SpanKind::page_out;
    if (moved.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER) kind = SpanKind::prefetch;
  }
  Record record = timed_record(Kind::span, kind, host_time(moved.start), host_time(moved.end), 0);
  record.amount = moved.value;
  writer_.write(record);
}

void ActivityRecords::device(const CUpti_Activity& activity) {
  const auto& found = as<CUpti_ActivityDevice2>(activity);
  Record record;
  record.kind = Kind::device;
  record.device = found.id;
  record.name = writer_.intern(or_empty(found.name));
  record.extra = writer_.intern(uuid_text(found.uuid));
  record.amount = found.numMultiprocessors;
  writer_.write(record);
}

void ActivityRecords::translate(const CUpti_Activity& activity) {
  Record record;
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return kernel(activity);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return copy(activity);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      record.name = writer_.intern("peer copy");
      record.amount = as<PeerCopy>(activity).bytes;
      return write_work(as<PeerCopy>(activity), WorkKind::other, record);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      record.amount = as<CUpti_ActivityMemset>(activity).bytes;
      return write_work(as<CUpti_ActivityMemset>(activity), WorkKind::memset, record);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
      return call(as<CUpti_ActivityAPI>(activity), runtime_);
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return call(as<CUpti_ActivityAPI>(activity), driver_);
    case CUPTI_ACTIVITY_KIND_MARKER:
      return marker(activity);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return overhead(activity);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return migration(activity);
    case CUPTI_ACTIVITY_KIND_DEVICE:
      return device(activity);
    default:
      return;
  }
}

}  // namespace headroom::spool

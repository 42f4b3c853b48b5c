// The library that the CUDA driver loads through CUDA_INJECTION64_PATH.
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "machine/collectors/injected/cuda/activity_buffers.hpp"
#include "machine/collectors/injected/cuda/counter_bursts.hpp"
#include "machine/collectors/injected/cuda/hooks.hpp"
#include "machine/collectors/injected/cuda/launch_watch.hpp"
#include "machine/collectors/injected/host_process.hpp"

namespace headroom::spool {
namespace {

constexpr std::chrono::milliseconds window_check_period{10};
/// What a killed process loses.
constexpr Nanos flush_period = 100'000'000;

constexpr CUpti_ActivityKind recorded_kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                 CUPTI_ACTIVITY_KIND_MEMCPY,
                                                 CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                 CUPTI_ACTIVITY_KIND_MEMSET,
                                                 CUPTI_ACTIVITY_KIND_MARKER,
                                                 CUPTI_ACTIVITY_KIND_OVERHEAD};

bool is_always_watched(const ApiFunction& function) {
  return function.linear_copy || !function.is_timed() || function.kind == CallKind::wait;
}

class Collector;
std::atomic<Collector*> attached_collector{nullptr};

class Collector {
 public:
  /// CUPTI's buffer callbacks carry no pointer. It is never destroyed: threads may outlive `exit`.
  static Collector& instance() {
    static Collector& collector = *new Collector;
    return collector;
  }

  void attach_once() {
    std::call_once(attached_, [this] { attach(); });
  }

  int attach_nvtx(void* export_table) const {
    return records_ && cupti_.attach_nvtx != nullptr ? cupti_.attach_nvtx(export_table) : 0;
  }

  /// PyTorch's own operators say more than its calls to libraries do.
  Writer* library_writer() { return !in_pytorch_ && writer_.in_window(now()) ? &writer_ : nullptr; }
  void give_way();

 private:
  void attach();
  void watch_calls(bool with_launches);
  void watch_migrations();
  void set_recording(bool on);
  void flush_until_exit();
  void finish();
  void on_call(const CUpti_CallbackData& call, const ApiFunction& function);
  void on_ordering(const CUpti_CallbackData& call, const ApiFunction& function);
  std::optional<std::uint32_t> stream_id(CUcontext context, CUstream stream, bool per_thread) const;
  void on_resource(CUpti_CallbackId event, CUcontext context);

  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data);
  static void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                   std::size_t size, std::size_t filled);

  Writer writer_{Api::cuda};
  Cupti cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::once_flag attached_;
  std::once_flag migrations_watched_;
  std::optional<ActivityRecords> records_;
  std::mutex records_mutex_;
  ActivityBuffers buffers_;
  std::optional<LaunchWatch> watch_;
  std::optional<CounterBursts> counters_;
  const bool in_pytorch_ = detect_framework() == Framework::pytorch;
  std::once_flag given_way_;
  std::atomic<int> captures_{0};  ///< Graphs that are being captured now.
  bool recording_ = false;
  bool exiting_ = false;
  std::mutex exit_mutex_;
  std::condition_variable exit_signal_;
  std::thread flusher_;
};

void Collector::attach() {
  if (!writer_.is_open()) return;
  const Nanos start = now();
  const std::string problem = subscribe_to_cupti(cupti_, subscriber_, on_callback, this);
  if (!problem.empty()) return writer_.say(Kind::problem, problem);
  records_.emplace(writer_, cupti_);
  watch_.emplace(writer_);
  counters_.emplace(writer_, cupti_, *records_);
  cupti_.register_buffers(lend_buffer, take_buffer);
  watch_calls(true);
  if (writer_.in_window(now())) set_recording(true);
  flusher_ = start_thread([this] { flush_until_exit(); });
  attached_collector = this;
  std::atexit([] { instance().finish(); });
  writer_.write(timed_record(Kind::span, SpanKind::tracing, start, now(), thread_id()));
}

/// Activity records hold neither addresses nor CPU time, so copies and waits get a callback too.
/// So do events: which of CUPTI's records describe them, and at what cost, varies with its release.
/// Launches and the rest get one only while something may still be learnt from them.
void Collector::watch_calls(bool with_launches) {
  const auto watch = [&](CUpti_CallbackDomain domain, const ApiFunctions& functions) {
    for (CUpti_CallbackId id = 0; id < functions.size(); ++id) {
      const std::optional<ApiFunction>& function = functions[id];
      if (!function || function->polls || function->kind == CallKind::start_up) continue;
      cupti_.enable_callback(with_launches || is_always_watched(*function) ? 1 : 0, subscriber_, domain, id);
    }
  };
  watch(CUPTI_CB_DOMAIN_RUNTIME_API, records_->runtime_functions());
  watch(CUPTI_CB_DOMAIN_DRIVER_API, records_->driver_functions());
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_CU_INIT_FINISHED}) {
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

/// CUPTI accepts this only after the driver has started and before a context exists.
void Collector::watch_migrations() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  CUptiResult result =
      cupti_.configure_migrations(counters.data(), static_cast<std::uint32_t>(counters.size()));
  if (result == CUPTI_SUCCESS) result = cupti_.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result != CUPTI_SUCCESS) {
    writer_.say(Kind::note,
                "Page migrations cannot be traced on this machine (" + cupti_.describe(result) + ").");
  }
}

void Collector::set_recording(bool on) {
  recording_ = on;
  if (on) writer_.set_holds_records(true);
  const auto set_kind = on ? cupti_.enable : cupti_.disable;
  for (const CUpti_ActivityKind kind : recorded_kinds) {
    const CUptiResult result = set_kind(kind);
    if (on && result != CUPTI_SUCCESS && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      writer_.say(Kind::problem, "CUPTI refuses to trace kernels (" + cupti_.describe(result) + ")");
    }
  }
  // Frameworks make many calls that queue nothing, and each would cost a record.
  const auto set_calls = [&](auto set_one, CUpti_ActivityKind all, const ApiFunctions& functions) {
    if (set_one == nullptr) set_kind(all);
    for (CUpti_CallbackId id = 0; set_one != nullptr && id < functions.size(); ++id) {
      if (functions[id] && functions[id]->is_timed()) set_one(id, on ? 1 : 0);
    }
  };
  set_calls(cupti_.enable_runtime_call, CUPTI_ACTIVITY_KIND_RUNTIME, records_->runtime_functions());
  set_calls(cupti_.enable_driver_call, CUPTI_ACTIVITY_KIND_DRIVER, records_->driver_functions());
}

void Collector::flush_until_exit() {
  Nanos flushed = now();
  bool watching = true;
  bool had_enough = false;
  std::unique_lock<std::mutex> lock(exit_mutex_);
  while (!exit_signal_.wait_for(lock, window_check_period, [this] { return exiting_; })) {
    if (recording_ && buffers_.too_many_are_out()) writer_.count_dropped(1);
    if ((writer_.in_window(now()) && !buffers_.too_many_are_out()) != recording_) set_recording(!recording_);
    if ((watch_->tick(records_->newest_kernel()) && recording_) != watching) {
      watch_calls(watching = !watching);
      counters_->lose_sight(!watching);
    }
    if (writer_.wish() == Wish::enough && !std::exchange(had_enough, true)) {
      counters_->finish();
      records_->cut_off();
      cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
      writer_.set_holds_records(false);
    }
    if (now() - flushed < flush_period) continue;
    cupti_.flush(0);
    flushed = now();
  }
}

void Collector::finish() {
  if (!writer_.in_own_process() || attached_collector.exchange(nullptr) == nullptr) return;
  const Nanos start = now();
  {
    const std::lock_guard<std::mutex> lock(exit_mutex_);
    exiting_ = true;
  }
  exit_signal_.notify_one();
  flusher_.join();
  counters_->finish();
  cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  writer_.set_holds_records(false);
  writer_.write(timed_record(Kind::span, SpanKind::tracing, start, now(), thread_id()));
}

void Collector::give_way() {
  if (!writer_.in_own_process()) return;
  // If CUDA has not started yet, we never attach.
  std::call_once(attached_, [] {});
  std::call_once(given_way_, [this] {
    writer_.write(timed_record(Kind::gave_way, 0, now(), now(), 0));
    if (attached_collector == nullptr) return;
    records_->cut_off();
    finish();
    if (recording_) set_recording(false);
    cupti_.disable(CUPTI_ACTIVITY_KIND_DEVICE);
    cupti_.disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    cupti_.unsubscribe(subscriber_);
    cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  });
}

void Collector::on_call(const CUpti_CallbackData& call, const ApiFunction& function) {
  if (call.callbackSite == CUPTI_API_ENTER && function.is_timed()) {
    const bool novel = watch_->on_call(call, function);
    // PyTorch's first step is hundreds of new kernels on an idle device, and nearly all have operators.
    if (function.launches != Launches::nothing) counters_->on_launch(novel && !in_pytorch_);
  }
  if (!is_always_watched(function)) return;
  struct ThreadState {
    int depth = 0;  ///< The runtime's calls to the driver are the same call.
    WaitMeter meter;
    RecentCopies copies;
  };
  thread_local ThreadState thread;
  const bool waits = function.kind == CallKind::wait || function.blocking;
  if (call.callbackSite == CUPTI_API_EXIT) {
    if (thread.depth == 0 || --thread.depth > 0) return;
    if (waits) thread.meter.end(writer_);
    if (waits) counters_->on_wait();
    if (function.ordering != Ordering::none) on_ordering(call, function);
    return;
  }
  if (thread.depth++ > 0) return;
  if (waits) thread.meter.begin();
  if (!function.linear_copy) return;
  struct {
    const void* destination;
    const void* source;
    std::size_t bytes;
  } copy{};
  std::memcpy(&copy, call.functionParams, sizeof copy);
  if (thread.copies.take(copy.source, copy.bytes) && writer_.in_window(now())) {
    Record record;
    record.kind = Kind::returned_download;
    record.correlation = call.correlationId;
    writer_.write(record);
  }
  thread.copies.wrote(copy.destination, copy.bytes);
}

/// The number that the stream has in activity records.
std::optional<std::uint32_t> Collector::stream_id(CUcontext context, CUstream stream, bool per_thread) const {
  if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
    per_thread = stream == CU_STREAM_PER_THREAD;
    stream = nullptr;
  }
  std::uint32_t id = 0;
  const auto ask = [&](CUcontext owner) {
    return cupti_.stream_id(owner, stream, per_thread ? 1 : 0, &id) == CUPTI_SUCCESS;
  };
  // The stream may belong to another device's context.
  return ask(context) || (stream != nullptr && ask(nullptr)) ? std::optional(id) : std::nullopt;
}

/// Called as the function returns.
void Collector::on_ordering(const CUpti_CallbackData& call, const ApiFunction& function) {
  // The runtime's status and the driver's are both 0 for success.
  const bool succeeded = *static_cast<const int*>(call.functionReturnValue) == 0;
  // A capture that fails is over too.
  if (function.ordering == Ordering::ends_capture && captures_ > 0) --captures_;
  if (function.ordering == Ordering::begins_capture && succeeded) ++captures_;
  const bool waits = function.ordering == Ordering::awaits_event;
  if (!waits && function.ordering != Ordering::records_event) return;
  // Events within a capture describe the graph, and order nothing that runs now.
  if (!succeeded || captures_ > 0 || !writer_.in_window(now())) return;
  // Recording takes an event and then a stream, and waiting takes them the other way round.
  void* handles[2];
  std::memcpy(static_cast<void*>(handles), call.functionParams, sizeof handles);
  const auto id =
      stream_id(call.context, static_cast<CUstream>(handles[waits ? 0 : 1]), function.per_thread_stream);
  if (id) writer_.write(event_record(waits, *id, handles[waits ? 1 : 0], call.correlationId));
}

void Collector::on_resource(CUpti_CallbackId event, CUcontext context) {
  if (event == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    cupti_.flush(0);
    return;
  }
  std::call_once(migrations_watched_, [this] { watch_migrations(); });
  if (event == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    const Nanos time = now();
    writer_.write(timed_record(Kind::span, SpanKind::context, time, time, thread_id()));
    std::uint32_t device = 0;
    if (std::getenv(counters_variable) != nullptr && cupti_.device_id(context, &device) == CUPTI_SUCCESS)
      counters_->open(device);
  }
}

void Collector::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Collector& collector = *static_cast<Collector*>(self);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return collector.on_resource(
        id, data == nullptr ? nullptr : static_cast<const CUpti_ResourceData*>(data)->context);
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const ApiFunctions& functions = domain == CUPTI_CB_DOMAIN_RUNTIME_API
                                      ? collector.records_->runtime_functions()
                                      : collector.records_->driver_functions();
  if (id < functions.size() && functions[id]) {
    collector.on_call(*static_cast<const CUpti_CallbackData*>(data), *functions[id]);
  }
}

void Collector::lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = instance().buffers_.lend();
  *size = *buffer == nullptr ? 0 : ActivityBuffers::size;
  // CUPTI keeps a buffer until all of its work is done, which takes long where kernels are slow.
  *most_records = instance().writer_.wish() == Wish::hurry ? 256 : 0;
}

void Collector::take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                            std::size_t /*size*/, std::size_t filled) {
  Collector& collector = instance();
  if (buffer == nullptr || !collector.writer_.in_own_process()) return;
  {
    const std::lock_guard<std::mutex> lock(collector.records_mutex_);
    CUpti_Activity* activity = nullptr;
    while (collector.cupti_.next_record(buffer, filled, &activity) == CUPTI_SUCCESS) {
      collector.records_->translate(*activity);
    }
  }
  std::size_t dropped = 0;
  collector.cupti_.dropped_records(context, stream, &dropped);
  collector.writer_.count_dropped(dropped);
  collector.buffers_.take_back(buffer);
}

}  // namespace

Writer* library_call_writer() {
  return attached_collector == nullptr ? nullptr : attached_collector.load()->library_writer();
}

void give_way() { Collector::instance().give_way(); }

}  // namespace headroom::spool

extern "C" int InitializeInjection() {
  headroom::spool::Collector::instance().attach_once();
  return 1;
}

/// NVTX calls this through NVTX_INJECTION64_PATH, perhaps before CUDA has started.
extern "C" int InitializeInjectionNvtx2(void* export_table) {
  auto& collector = headroom::spool::Collector::instance();
  collector.attach_once();
  return collector.attach_nvtx(export_table);
}

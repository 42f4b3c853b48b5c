#include "analysis/ingest/traces/trace_builder.hpp"

#include <utility>

#include "analysis/ingest/traces/api_calls.hpp"
#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

constexpr Nanos hour = to_nanos(Seconds(3600));
/// No event lasts longer, or lies farther from the middle of its trace.
constexpr Nanos farthest_event = hour * 24 * 7;
/// Of all events together, which the analysis adds up.
constexpr double longest_sum = 1e18;
constexpr std::size_t most_threads = 65536;
constexpr std::size_t most_devices = 1024;

template <class Item>
std::uint32_t count_of(const std::vector<Item>& list) {
  return static_cast<std::uint32_t>(list.size());
}

std::uint64_t as_amount(double amount) {
  return static_cast<std::uint64_t>(std::clamp(amount, 0.0, static_cast<double>(largest_amount)));
}

std::uint64_t blocks_in(const std::array<std::uint32_t, 3>& grid) {
  return as_amount(static_cast<double>(grid[0]) * grid[1] * grid[2]);
}

std::string how_to_record(const Recording& recording, bool events_lost) {
  if (events_lost) return "is cut off before its first work on a GPU; copy or export it again";
  if (recording.profiler == Profiler::nsight_systems) {
    return "holds no work on a GPU. Record it with\n"
           "  nsys profile --trace=cuda,nvtx --cuda-graph-trace=node --export=sqlite PROGRAM";
  }
  return "holds no work on a GPU. With the model and its inputs on the GPU, record it with\n"
         "  from torch.profiler import ProfilerActivity, profile\n"
         "  with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA],\n"
         "               record_shapes=True, with_stack=True) as profiler:\n"
         "      ...  # a few steps, after warming up\n"
         "  profiler.export_chrome_trace(\"trace.json.gz\")\n"
         "If it was recorded so, look for a warning about CUPTI in the program's output.";
}

}  // namespace

bool communicates(std::string_view kernel) {
  constexpr std::string_view unnamed = "(anonymous namespace)";
  std::size_t end = kernel.find_first_of("<(");
  while (end != std::string_view::npos && starts_with(kernel.substr(end), unnamed))
    end = kernel.find_first_of("<(", end + 1);
  const std::string name = lower(kernel.substr(0, end));
  if (starts_with(name, "triton_")) return false;
  constexpr std::string_view stems[] = {
      "nccl",      "rccl",        "msccl",     "nvshmem",    "deep_ep::",      "cross_device_reduce",
      "allreduce", "all_reduce_", "allgather", "all_gather", "reduce_scatter", "alltoall"};
  return std::any_of(std::begin(stems), std::end(stems),
                     [&](std::string_view stem) { return contains(name, stem); });
}

TraceBuilder::TraceBuilder(Profiler profiler, std::string origin) : origin_(std::move(origin)) {
  trace_.facts.recording.profiler = profiler;
}

TraceBuilder::TraceBuilder(Timeline own)
    : origin_("the program's operators"), trace_(std::move(own)), stacks_(std::move(trace_.sources)) {
  for (const TracedThread& known : trace_.threads)
    threads_.try_emplace({known.process, known.id}, static_cast<std::uint32_t>(threads_.size()));
}

Timeline TraceBuilder::finish_own() {
  stacks_.count_from(0);
  nest_operators(trace_, std::move(operators_), stacks_);
  place_calls(trace_, stacks_);
  // They are few, and no step that has them is timed if another can be.
  trace_.python_calls.clear();
  return std::move(trace_);
}

std::uint32_t TraceBuilder::thread(std::int64_t process, std::int64_t id) {
  const auto [entry, added] = threads_.try_emplace({process, id}, count_of(trace_.threads));
  if (added)
    trace_.threads.push_back({static_cast<int>(process & 0x7fffffff), static_cast<int>(id & 0x7fffffff)});
  if (threads_.size() > most_threads)
    throw InputError(fmt::format("{} has more than the limit of {} threads", origin_, most_threads));
  return entry->second;
}

std::uint32_t TraceBuilder::device(int process, int ordinal) {
  const auto [entry, added] = devices_.try_emplace({process, ordinal}, count_of(trace_.facts.devices));
  if (!added) return entry->second;
  if (devices_.size() > most_devices)
    throw InputError(fmt::format("{} has more than the limit of {} devices", origin_, most_devices));
  TracedDevice& traced = trace_.facts.devices.emplace_back();
  traced.process = process;
  traced.ordinal = ordinal;
  return entry->second;
}

std::uint32_t TraceBuilder::collective(TracedCollective described) {
  const auto [entry, added] = collectives_.try_emplace(
      fmt::format("{} {} {} {} {} {}", described.name, name_of(described.element), described.elements_in,
                  described.elements_out, described.group_size, described.group),
      count_of(trace_.collectives));
  if (added) trace_.collectives.push_back(std::move(described));
  return entry->second;
}

std::uint32_t TraceBuilder::add_operator_type(const std::string& key, OperatorType type) {
  type.name = printable_name(type.name);
  if (!type.inputs.empty()) trace_.facts.recording.shapes = true;
  if (starts_with(type.name, "aten::")) trace_.facts.framework = Framework::pytorch;
  trace_.operator_types.push_back(std::move(type));
  return operator_types_[key] = count_of(trace_.operator_types) - 1;
}

bool TraceBuilder::admit(Interval time) {
  if (++events_ > most_trace_events) {
    throw InputError(fmt::format("{} has more than the limit of {} events; record fewer steps", origin_,
                                 grouped_digits(most_trace_events)));
  }
  if (time.start < 0 || time.end < time.start || time.end - time.start > farthest_event) return false;
  total_time_ += static_cast<double>(time.end - time.start);
  if (total_time_ > longest_sum)
    throw InputError(origin_ + " is damaged: its events last for decades in all");
  return true;
}

void TraceBuilder::add_work(const WorkEvent& event) {
  if (!admit(event.time)) return static_cast<void>(++trace_.facts.dropped);
  // A copy of unknown size has no ceiling.
  const WorkKind kind = event.kind != WorkKind::kernel && event.bytes <= 0 ? WorkKind::other : event.kind;
  const TracedShape& launch = event.launch;
  const std::array<std::uint32_t, 10> numbers = {
      static_cast<std::uint32_t>(kind),
      event.device,
      event.collective,
      event.host_memory ? static_cast<std::uint32_t>(*event.host_memory) : no_index,
      launch.grid[0],
      launch.grid[1],
      launch.grid[2],
      launch.block,
      launch.registers,
      launch.shared_bytes};
  key_.assign(reinterpret_cast<const char*>(numbers.data()), sizeof numbers).append(event.name);
  const auto [type, added] = work_types_.try_emplace(key_, count_of(trace_.work_types));
  if (added) {
    const bool named = kind == WorkKind::kernel || kind == WorkKind::other;
    trace_.work_types.push_back(
        {kind, named ? printable_name(event.name) : "", event.device, launch.block, event.host_memory, false,
         launch.grid, launch.registers, launch.shared_bytes,
         kind == WorkKind::kernel && (event.collective != no_index || communicates(event.name)),
         event.collective});
  }
  const auto [queue, new_queue] = queues_.try_emplace({event.device, event.stream});
  if (new_queue) queue->second = trace_.add_queue({event.device, event.stream});
  TracedWork& work = trace_.work.emplace_back();
  work.start = event.time.start;
  work.end = event.time.end;
  work.amount = (kind == WorkKind::kernel ? blocks_in(launch.grid) : as_amount(event.bytes)) & largest_amount;
  work.queue = queue->second;
  work.type = type->second;
  work.call = event.correlation;
}

void TraceBuilder::add_call(const CallEvent& event) {
  if (!admit(event.time)) return;
  const auto [type, added] = call_types_.try_emplace(key_.assign(event.name), count_of(trace_.call_types));
  if (added) {
    const std::optional<ApiFunction> function = classify_cuda_function(event.name);
    // A profiler does not say whether a query was part of a wait.
    const bool matters = function && function->is_timed() && !function->polls;
    trace_.call_types.push_back(
        matters ? CallType{function->kind, printable_name(function->name), function->blocking}
                : CallType{CallKind::launch, printable_name(event.name)});
    const bool in_threads =
        event.name == "hipExtModuleLaunchKernel" || event.name == "hipHccModuleLaunchKernel";
    call_uses_.push_back(in_threads ? CallUse::grid_in_threads
                         : matters  ? CallUse::kept
                                    : CallUse::if_it_has_work);
    if (starts_with(event.name, "hip")) trace_.facts.recording.rocm = true;
  }
  const CallUse use = call_uses_[type->second];
  (use == CallUse::if_it_has_work ? other_calls_ : trace_.calls)
      .push_back({event.time.start, event.time.end, type->second, event.thread, event.correlation,
                  event.operator_id});
  if (event.launch.block == 0 || event.correlation == no_index) return;
  TracedShape& launch = launches_.emplace_back(event.correlation, event.launch).second;
  if (use != CallUse::grid_in_threads) return;
  const std::uint64_t blocks = (blocks_in(launch.grid) + launch.block - 1) / launch.block;
  launch.grid = {static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, no_index)), 1, 1};
}

void TraceBuilder::add_operator(Interval time, std::uint32_t thread, std::uint32_t type,
                                const OperatorLinks& links) {
  if (admit(time)) operators_.push_back({time.start, time.end, type, thread, links});
}

bool TraceBuilder::add_step(Interval time, std::uint32_t thread, std::string_view name) {
  constexpr std::string_view mark = "ProfilerStep#";
  if (!starts_with(name, mark)) return false;
  const double number = number_value(name.substr(mark.size())).value_or(0);
  if (admit(time))
    trace_.steps.push_back({time.start, time.end, thread, static_cast<int>(std::min(number, 1e9))});
  return true;
}

std::uint32_t TraceBuilder::range_name(std::string_view name) {
  const auto [entry, added] = range_names_.try_emplace(key_.assign(name), count_of(trace_.range_names));
  if (added) trace_.range_names.push_back(printable_name(name));
  return entry->second;
}

void TraceBuilder::add_range(Interval time, std::uint32_t thread, std::string_view name) {
  if (admit(time))
    trace_.spans.push_back({time.start, time.end, 0, SpanKind::range, thread, range_name(name)});
}

void TraceBuilder::add_overhead(Interval time, std::uint32_t thread, std::string_view name) {
  const std::string words = lower(name);
  // A full command buffer is the program's own wait for the device.
  if (!admit(time) || contains(words, "command buffer")) return;
  const SpanKind kind = contains(words, "compil") ? SpanKind::compile
                        : contains(words, "load") ? SpanKind::load
                                                  : SpanKind::tracing;
  trace_.spans.push_back({time.start, time.end, 0, kind, thread});
}

void TraceBuilder::add_python_call(Interval time, std::uint32_t thread, std::string_view name) {
  if (!admit(time)) return;
  if (thread >= trace_.python_calls.size()) trace_.python_calls.resize(thread + 1);
  trace_.python_calls[thread].push_back(time.start);
  stacks_.add_frame(time.start, time.end, thread, name);
  trace_.facts.recording.stacks = true;
}

/// Old profilers do not know the names of newer launch functions.
void TraceBuilder::keep_launches_of_unknown_name() {
  std::vector<std::uint32_t> ids;
  ids.reserve(trace_.work.size());
  for (const TracedWork& work : trace_.work) ids.push_back(work.call);
  std::sort(ids.begin(), ids.end());
  for (const Call& call : std::exchange(other_calls_, {})) {
    if (call.work != no_index && std::binary_search(ids.begin(), ids.end(), call.work))
      trace_.calls.push_back(call);
  }
}

void TraceBuilder::take_shapes_from_launches() {
  if (launches_.empty()) return;
  const auto lower_id = [](const auto& a, const auto& b) { return a.first < b.first; };
  std::sort(launches_.begin(), launches_.end(), lower_id);
  const std::vector<WorkType> former = std::exchange(trace_.work_types, {});
  std::map<std::array<std::uint32_t, 5>, std::uint32_t> places;
  for (TracedWork& work : trace_.work) {
    const WorkType& was = former[work.type];
    TracedShape launch{was.grid, was.block};
    const auto found =
        std::lower_bound(launches_.begin(), launches_.end(), std::pair(work.call, launch), lower_id);
    if (was.kind == WorkKind::kernel && found != launches_.end() && found->first == work.call) {
      launch = found->second;
      work.amount = blocks_in(launch.grid) & largest_amount;
    }
    const auto [place, added] =
        places.try_emplace({work.type, launch.grid[0], launch.grid[1], launch.grid[2], launch.block},
                           count_of(trace_.work_types));
    work.type = place->second;
    if (!added) continue;
    WorkType& type = trace_.work_types.emplace_back(was);
    type.grid = launch.grid;
    type.block = launch.block;
  }
  launches_ = {};
}

/// Drops the events that a broken clock put far from the rest, and counts time from the first that is left.
void TraceBuilder::set_window(bool events_lost) {
  std::vector<Nanos> starts;
  for (std::size_t index = 0; index < trace_.work.size(); index += 1 + trace_.work.size() / 1000)
    starts.push_back(trace_.work[index].start);
  std::sort(starts.begin(), starts.end());
  const Nanos middle = starts[starts.size() / 2];
  // Work that had not ended when the profiler stopped is given the time 0.
  const Nanos earliest = std::max<Nanos>(middle - farthest_event, middle > hour ? 1 : 0);
  const auto is_stray = [&](Nanos start) { return start < earliest || start - middle > farthest_event; };
  Nanos first = middle;
  Nanos last = middle;
  const auto cover = [&](const auto& list) {
    for (const auto& one : list) {
      if (is_stray(one.start)) continue;
      first = std::min(first, one.start);
      last = std::max(last, one.end);
    }
  };
  cover(trace_.work);
  const Nanos last_work = last;
  cover(trace_.calls);
  cover(operators_);
  cover(trace_.steps);
  // PyTorch writes all operators before any work, so the rest of the host's time would look like an idle GPU.
  if (events_lost) last = last_work;

  const auto fit = [&](auto& list) {
    const auto outside = [&](const auto& one) { return one.start < first || one.start > last; };
    list.erase(std::remove_if(list.begin(), list.end(), outside), list.end());
    for (auto& one : list) {
      one.start -= first;
      one.end = std::min(one.end, last) - first;
    }
  };
  const auto unfinished = [&](const StepMark& step) { return step.end > last; };
  trace_.steps.erase(std::remove_if(trace_.steps.begin(), trace_.steps.end(), unfinished),
                     trace_.steps.end());
  const std::size_t all_work = trace_.work.size();
  fit(trace_.work);
  trace_.facts.dropped += static_cast<double>(all_work - trace_.work.size());
  fit(trace_.calls);
  fit(trace_.spans);
  fit(trace_.steps);
  fit(operators_);
  stacks_.count_from(first);
  if (!trace_.python_calls.empty()) trace_.python_calls.resize(trace_.threads.size());
  for (std::vector<Nanos>& calls : trace_.python_calls) {
    for (Nanos& start : calls) start -= first;
    if (!std::is_sorted(calls.begin(), calls.end())) std::sort(calls.begin(), calls.end());
  }
  // One more, as the way through seconds rounds down.
  trace_.facts.wall = trace_.facts.window_end = to_seconds(last - first + 1);
}

void TraceBuilder::list_annotations() {
  for (const TracedOperator& one : trace_.operators) {
    const OperatorType& type = trace_.type_of(one);
    if (type.annotation)
      trace_.spans.push_back({one.start, one.end, 0, SpanKind::range, one.thread, range_name(type.name)});
  }
}

/// The calls must be in order. Overhead that held up no call is dropped.
void TraceBuilder::find_threads_of_overheads() {
  constexpr int reach = 16;
  for (TracedSpan& span : trace_.spans) {
    auto call = std::partition_point(trace_.calls.begin(), trace_.calls.end(),
                                     [&](const Call& one) { return one.start <= span.start; });
    for (int back = 0; span.thread == no_index && back < reach && call != trace_.calls.begin(); ++back) {
      if ((--call)->end >= span.end) span.thread = call->thread;
    }
  }
  const auto unplaced = [](const TracedSpan& span) { return span.thread == no_index; };
  trace_.spans.erase(std::remove_if(trace_.spans.begin(), trace_.spans.end(), unplaced), trace_.spans.end());
}

Timeline TraceBuilder::finish(bool events_lost) {
  if (trace_.work.empty())
    throw InputError(fmt::format("{} {}", origin_, how_to_record(trace_.facts.recording, events_lost)));
  operator_types_ = {};
  keep_launches_of_unknown_name();
  take_shapes_from_launches();
  set_window(events_lost);
  std::sort(trace_.steps.begin(), trace_.steps.end(),
            [](const StepMark& a, const StepMark& b) { return a.start < b.start; });
  nest_operators(trace_, std::move(operators_), stacks_);
  find_threads_of_overheads();
  list_annotations();
  trace_.facts.records_waits =
      std::any_of(event_uses_.begin(), event_uses_.end(), [](const EventUse& use) { return !use.waits; });
  add_queue_waits(trace_, 0, std::move(event_uses_));
  // Processes number their streams alike.
  const auto crosses = [&](const QueueWait& wait) {
    return trace_.device_of(trace_.work[wait.work]).process !=
           trace_.device_of(trace_.work[wait.after]).process;
  };
  trace_.waits.erase(std::remove_if(trace_.waits.begin(), trace_.waits.end(), crosses), trace_.waits.end());
  link_timeline(trace_);
  // PyTorch gives a device's events no process, and a replay must know whose waits they end.
  for (const TracedWork& work : trace_.work) {
    if (work.call != no_index)
      trace_.facts.devices[trace_.type_of(work).device].process =
          trace_.threads[trace_.calls[work.call].thread].process;
  }
  place_calls(trace_, stacks_);
  return std::move(trace_);
}

}  // namespace headroom

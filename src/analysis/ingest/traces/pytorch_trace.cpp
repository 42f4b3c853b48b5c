#include "analysis/ingest/traces/pytorch_trace.hpp"

#include "analysis/ingest/traces/chrome_values.hpp"
#include "analysis/ingest/traces/operator_inputs.hpp"
#include "analysis/ingest/traces/trace_builder.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

using chrome::word;

/// The numbers of one event, which are -1 or `no_index` where it has none.
struct KinetoNumbers {
  std::uint64_t category = 0;
  bool complete = false;  ///< It has a start and a length; the others are flows, counters and names.
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  Nanos start = -1;
  Nanos duration = -1;
  std::uint32_t external_id = no_index;
  std::uint32_t correlation = no_index;
  std::uint32_t sequence = no_index;
  std::uint32_t forward_thread = 0;
  std::uint32_t device = no_index;
  std::uint32_t stream = no_index;
  std::uint32_t awaited_stream = no_index;
  std::uint32_t awaited_record = no_index;
  std::uint32_t source = no_index;
  double bytes = 0;
  double allocated = 0;
  bool on_cpu = true;  ///< Of a memory record.
  TracedShape launch;
};

/// "Memcpy HtoD (Pageable -> Device)", or ROCm's older "CopyHostToDevice".
void describe_copy(std::string_view name, WorkEvent& work) {
  const auto is = [&](std::string_view brief, std::string_view full) {
    return contains(name, brief) || contains(name, full);
  };
  work.kind = is("HtoD", "HostToDevice")     ? WorkKind::h2d
              : is("DtoH", "DeviceToHost")   ? WorkKind::d2h
              : is("DtoD", "DeviceToDevice") ? WorkKind::d2d
                                             : WorkKind::other;
  if (work.kind != WorkKind::h2d && work.kind != WorkKind::d2h) return;
  if (contains(name, "Pageable")) work.host_memory = MemoryKind::pageable;
  if (contains(name, "Pinned")) work.host_memory = MemoryKind::pinned;
}

class KinetoReader : chrome::Values {
 public:
  KinetoReader(JsonCursor& cursor, TraceBuilder& builder) : Values(cursor), builder_(builder) {}

  void read_learned(int process, Nanos epoch) {
    process_ = process;
    shift_ = epoch;
    json().forgive_strings();
    json().object([&](std::string_view key) {
      if (key == "traceEvents") return read_events();
      if (key != "baseTimeNanoseconds") return json().skip_value();
      shift_ = epoch + static_cast<Nanos>(std::clamp(number(), 0.0, 4e18));
    });
  }

  Timeline read() {
    builder_.facts().framework = Framework::pytorch;
    json().forgive_strings();
    try {
      if (json().at_array()) {
        read_events();
      } else {
        json().object([this](std::string_view key) { read_top_member(word(key)); });
      }
      json().expect_end();
    } catch (const TruncatedJson&) {
      recording().file_cut_off = true;
    }
    describe_devices();
    return builder_.finish(recording().file_cut_off && !has_all_events_);
  }

 private:
  Recording& recording() { return builder_.facts().recording; }

  void read_top_member(std::uint64_t key) {
    if (key == word("traceEvents")) return read_events();
    if (key == word("deviceProperties") && json().at_array()) return json().array([this] { read_device(); });
    if (key == word("roctracer_version") || key == word("hip_runtime_version")) recording().rocm = true;
    if (key != word("distributedInfo")) return json().skip_value();
    members([this](std::uint64_t inner) {
      if (inner != word("rank") && inner != word("world_size")) return json().skip_value();
      (inner == word("rank") ? recording().rank : recording().world_size) = count();
    });
  }

  void read_device() {
    TracedDevice device;
    members([&](std::uint64_t key) {
      switch (key) {
        case word("id"):
          device.ordinal = count();
          break;
        case word("name"):
          device.name = printable_name(trim(text()));
          break;
        case word("numSms"):
          device.compute_units = count();
          break;
        case word("computeMajor"):
          device.compute_capability = count() % 100 * 10 + device.compute_capability % 10;
          break;
        case word("computeMinor"):
          device.compute_capability += count() % 10 - device.compute_capability % 10;
          break;
        case word("totalGlobalMem"):
          device.memory_bytes = std::max(number(), 0.0);
          break;
        default:
          json().skip_value();
      }
    });
    if (properties_.size() < 1024) properties_.push_back(std::move(device));
  }

  /// ROCm's events count the CPUs among the devices, so their numbers may fit none of those described.
  void describe_devices() {
    const bool all_alike = std::all_of(properties_.begin(), properties_.end(), [&](const TracedDevice& one) {
      return one.name == properties_.front().name;
    });
    for (TracedDevice& device : builder_.facts().devices) {
      auto found = std::find_if(properties_.begin(), properties_.end(),
                                [&](const TracedDevice& one) { return one.ordinal == device.ordinal; });
      if (found == properties_.end() && all_alike) found = properties_.begin();
      if (found == properties_.end()) continue;
      const int ordinal = device.ordinal;
      device = *found;
      device.ordinal = ordinal;
    }
  }

  void read_events() {
    json().array([this] {
      event_ = {};
      for (std::string* part : {&name_, &dims_, &strides_, &types_, &values_}) part->clear();
      collective_.reset();
      members([this](std::uint64_t key) { read_member(key); });
      if (event_.complete) return add_event();
      if (name_ != "[memory]") return;
      recording().memory = true;
      if (!event_.on_cpu) recording().most_allocated = std::max(recording().most_allocated, event_.allocated);
    });
    has_all_events_ = true;
  }

  void read_member(std::uint64_t key) {
    switch (key) {
      case word("ph"):
        event_.complete = text() == "X";
        break;
      case word("cat"):
        event_.category = word(text());
        break;
      case word("name"):
        name_ = text();
        break;
      case word("pid"):
        event_.pid = track();
        break;
      case word("tid"):
        event_.tid = track();
        break;
      case word("ts"):
        event_.start = time();
        break;
      case word("dur"):
        event_.duration = time();
        break;
      case word("args"):
        members([this](std::uint64_t inner) { read_argument(inner); });
        break;
      default:
        json().skip_value();
    }
  }

  TracedCollective& collective() { return collective_ ? *collective_ : collective_.emplace(); }

  void read_argument(std::uint64_t key) {
    constexpr std::size_t longest_list = std::size_t{16} << 20;
    switch (key) {
      case word("External id"):
      case word("external id"):
        event_.external_id = whole();
        break;
      case word("correlation"):
        event_.correlation = whole();
        break;
      case word("Sequence number"):
        event_.sequence = whole();
        break;
      case word("Fwd thread id"):
        event_.forward_thread = whole(0);
        break;
      case word("Input Dims"):
      case word("Input dims"):
        json().raw_value(longest_list, dims_);
        break;
      case word("Input Strides"):
        json().raw_value(longest_list, strides_);
        break;
      case word("Input type"):
        json().raw_value(longest_list, types_);
        break;
      case word("Concrete Inputs"):
        json().raw_value(longest_list, values_);
        break;
      case word("Total Allocated"):
        event_.allocated = std::clamp(number(), 0.0, 1e18);
        break;
      case word("Device Type"):
        event_.on_cpu = number() <= 0;
        break;
      case word("Call stack"):
        event_.source = builder_.stacks().source_of_stack(text());
        break;
      default:
        read_work_argument(key);
    }
  }

  void read_work_argument(std::uint64_t key) {
    switch (key) {
      case word("device"):
        event_.device = whole();
        break;
      case word("stream"):
        event_.stream = whole();
        break;
      case word("bytes"):
        event_.bytes = number();
        break;
      case word("grid"):
        event_.launch.grid = three_sides();
        break;
      case word("block"): {
        const std::array<std::uint32_t, 3> sides = three_sides();
        event_.launch.block = sides[0] * sides[1] * sides[2];
        break;
      }
      case word("registers per thread"):
        event_.launch.registers = whole(0);
        break;
      case word("shared memory"):
        event_.launch.shared_bytes = whole(0);
        break;
      case word("wait_on_stream"):
        event_.awaited_stream = whole();
        break;
      case word("wait_on_cuda_event_record_corr_id"):
        event_.awaited_record = whole();
        break;
      case word("Collective name"):
        collective().name = printable_name(text());
        break;
      case word("dtype"):
        collective().element = element_named(text());
        break;
      case word("In msg nelems"):
        collective().elements_in = std::clamp(number(), 0.0, 1e18);
        break;
      case word("Out msg nelems"):
        collective().elements_out = std::clamp(number(), 0.0, 1e18);
        break;
      case word("Group size"):
        collective().group_size = count();
        break;
      case word("Process Group Name"):
        collective().group = printable_name(text());
        break;
      default:
        json().skip_value();
    }
  }

  Interval interval() const {
    return {event_.start + shift_, event_.duration < 0 ? -1 : event_.start + shift_ + event_.duration};
  }
  std::uint32_t thread() { return builder_.thread(process_, event_.tid); }

  /// The capitalised categories are those of 2021 and 2022.
  void add_event() {
    if (collective_ && collective_->name.empty()) collective_.reset();
    switch (event_.category) {
      case word("cpu_op"):
        return add_operator(contains(name_, "#"));
      case word("Operator"):
        return add_operator(!contains(name_, "::") && event_.sequence == no_index);
      case word("user_annotation"):
        return add_operator(true);
      case word("python_function"):
        return builder_.add_python_call(interval(), thread(), name_);
      case word("cuda_runtime"):
      case word("cuda_driver"):
      case word("Runtime"):
        return builder_.add_call(
            {interval(), name_, thread(), event_.correlation, event_.external_id, event_.launch});
      case word("kernel"):
      case word("Kernel"):
        return add_work(WorkKind::kernel);
      case word("gpu_memcpy"):
      case word("Memcpy"):
        return add_work(WorkKind::other);
      case word("gpu_memset"):
      case word("Memset"):
        return add_work(WorkKind::memset);
      case word("cuda_sync"):
        return add_stream_wait();
      case word("overhead"):
        return builder_.add_overhead(interval(), no_index, name_);
      default:
        return;
    }
  }

  void add_operator(bool annotation) {
    if (builder_.add_step(interval(), thread(), name_)) return;
    key_.assign(name_) += annotation ? '\1' : '\0';
    for (const std::string* part : {&dims_, &strides_, &types_, &values_}) key_.append(*part) += '\0';
    if (collective_) key_ += std::to_string(builder_.collective(*collective_));
    const std::uint32_t type = builder_.operator_type(key_, [&] {
      return OperatorType{name_, parse_inputs({dims_, strides_, types_, values_}), annotation, collective_};
    });
    if (event_.source != no_index) recording().stacks = recording().stack_per_operator = true;
    const bool backward = event_.forward_thread > 0 || starts_with(name_, "autograd::engine::");
    builder_.add_operator(interval(), thread(), type,
                          {event_.external_id, event_.sequence, event_.source, backward});
  }

  void add_work(WorkKind kind) {
    const auto either = [](std::uint32_t stated, std::int64_t track) {
      return (stated != no_index ? stated : static_cast<std::uint32_t>(track)) & 0x7fffffff;
    };
    WorkEvent work{interval(),
                   kind,
                   name_,
                   builder_.device(0, static_cast<int>(either(event_.device, event_.pid))),
                   either(event_.stream, event_.tid),
                   event_.correlation,
                   event_.bytes};
    if (kind == WorkKind::other) describe_copy(name_, work);
    if (kind == WorkKind::kernel) work.launch = event_.launch;
    if (collective_) work.collective = builder_.collective(*collective_);
    builder_.add_work(work);
  }

  /// Recorded only with `enable_cuda_sync_events`.
  void add_stream_wait() {
    if (name_ != "Stream Wait Event" || event_.awaited_record == no_index || event_.correlation == no_index)
      return;
    builder_.add_event_use({false, event_.awaited_stream, event_.awaited_record, event_.awaited_record});
    builder_.add_event_use({true, event_.stream, event_.correlation, event_.awaited_record});
  }

  TraceBuilder& builder_;
  int process_ = 0;
  Nanos shift_ = 0;
  std::vector<TracedDevice> properties_;
  bool has_all_events_ = false;

  KinetoNumbers event_;
  std::string name_;
  std::string dims_;
  std::string strides_;
  std::string types_;
  std::string values_;
  std::optional<TracedCollective> collective_;
  std::string key_;
};

}  // namespace

Timeline read_pytorch_trace(JsonCursor& json) {
  TraceBuilder builder(Profiler::pytorch, json.origin());
  return KinetoReader(json, builder).read();
}

void read_learned_events(JsonCursor& json, int process, Nanos epoch, TraceBuilder& builder) {
  KinetoReader(json, builder).read_learned(process, epoch);
}

}  // namespace headroom

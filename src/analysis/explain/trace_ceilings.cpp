#include "analysis/explain/trace_ceilings.hpp"

#include <algorithm>
#include <set>

#include "analysis/catalogue/catalogue.hpp"
#include "analysis/catalogue/gpu_table.hpp"
#include "analysis/catalogue/reference.hpp"
#include "analysis/model/gathering.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"

namespace headroom {
namespace {

/// Null unless one has the traced device's UUID or name.
const DeviceProfile* same_device(const std::vector<DeviceProfile>& known, const TracedDevice& traced) {
  const DeviceProfile* best = nullptr;
  int best_rank = 0;
  for (const DeviceProfile& device : known) {
    const bool same_unit = !traced.uuid.empty() && device.state.uuid == traced.uuid;
    const bool same_api = starts_with(device.id, name_of(traced.api));
    // A Jetson's driver calls it "Orin", and its profile names the module.
    const bool same_name = !traced.name.empty() && (device.spec.name == traced.name ||
                                                    (same_api && contains(device.spec.name, traced.name)));
    if (!same_unit && !same_name) continue;
    const int rank = 1 + (same_unit ? 4 : 0) + (device.results.empty() ? 0 : 2) + (same_api ? 1 : 0);
    if (rank <= best_rank) continue;
    best = &device;
    best_rank = rank;
  }
  return best;
}

const DeviceProfile* only_candidate(const std::vector<DeviceProfile>& known) {
  const auto is_gpu = [](const DeviceProfile& device) {
    return device.spec.kind == DeviceKind::gpu && device.same_chip_as.empty();
  };
  if (std::count_if(known.begin(), known.end(), is_gpu) == 1)
    return &*std::find_if(known.begin(), known.end(), is_gpu);
  return known.size() == 1 ? &known.front() : nullptr;
}

/// Whether they are known to be different models. A driver's name may fit several, as "Orin" does, or none.
bool is_another_model(const DeviceProfile& device, const TracedDevice& traced) {
  const DeviceSpec& spec = device.spec;
  if (spec.name == traced.name || (!traced.uuid.empty() && device.state.uuid == traced.uuid)) return false;
  if (traced.api == Api::cuda && spec.kind == DeviceKind::cpu) return true;
  const std::vector<DeviceSpec> seen = find_device(traced.name).candidates;
  const std::vector<DeviceSpec> named = find_device(spec.name).candidates;
  if (!seen.empty() && !named.empty()) return shared_form(seen, named) == nullptr;
  // OpenCL's drivers count units in ways of their own.
  return traced.api == Api::cuda && traced.compute_units > 0 &&
         spec.compute_units.value_or(traced.compute_units) != traced.compute_units;
}

/// Null unless one of them can stand for the traced device.
const DeviceProfile* stand_in(const std::vector<DeviceProfile>& known, const TracedDevice& traced,
                              std::vector<std::string>& notes) {
  const DeviceProfile* same = same_device(known, traced);
  const DeviceProfile* device = same != nullptr ? same : only_candidate(known);
  if (device != nullptr && is_another_model(*device, traced)) {
    add_once(notes, fmt::format("The ceilings of {} were not used: the program ran on {}, and its times say "
                                "nothing of another device.",
                                device->spec.name, traced.name));
    return nullptr;
  }
  if (device != same && !traced.name.empty() && !device->spec.name.empty() &&
      device->spec.name != traced.name) {
    add_once(notes, fmt::format("The program ran on {}, but is judged against the ceilings of {}.",
                                traced.name, device->spec.name));
  }
  return device;
}

DeviceProfile as_traced(const TracedDevice& traced) {
  DeviceProfile device;
  device.spec.name = traced.name;
  if (traced.compute_units > 0) device.spec.compute_units = traced.compute_units;
  if (traced.memory_bytes > 0) device.spec.memory_size = Bytes(traced.memory_bytes);
  device.spec.shares_host_memory = traced.shares_host_memory;
  return device;
}

DeviceProfile from_data_sheet(const TracedDevice& traced, const std::string& why,
                              std::vector<std::string>& notes) {
  DeviceProfile device = as_traced(traced);
  complete_spec(device.spec);
  add_once(notes, fmt::format("{}, so {} is judged by estimates.", why,
                              traced.name.empty() ? "the device" : traced.name));
  return device;
}

/// Another profiler's trace carries no ceilings, only a name and a few of the driver's figures.
DeviceProfile from_catalogue(const TracedDevice& traced, const Recording& recording,
                             std::vector<std::string>& notes) {
  DeviceProfile device = as_traced(traced);
  if (recording.rocm && traced.compute_capability > 0 &&
      (traced.name.empty() || traced.name == "AMD Radeon Graphics")) {
    const std::string model = amd_gpu_with(fmt::format("gfx{}", traced.compute_capability),
                                           traced.compute_units, Bytes(traced.memory_bytes));
    if (!model.empty()) {
      device.spec.name = model;
      add_once(notes,
               fmt::format("The trace does not name its GPU, whose compute units and memory are those of {}.",
                           model));
    }
  }
  if (device.spec.name.empty()) {
    add_once(notes, "The trace does not name its GPU. Name it with --device, or give its --profile.");
    return device;
  }
  if (const int capability = traced.compute_capability; capability > 0 && !recording.rocm)
    device.spec.compute_capability = fmt::format("{}.{}", capability / 10, capability % 10);
  for (const std::string& note : complete_spec(device.spec)) add_once(notes, note);
  if (std::optional<DeviceProfile> measured = reference_profile(device.spec)) return std::move(*measured);
  add_once(notes, device.spec.peak ? fmt::format("The ceilings of {} are estimates; --profile takes those "
                                                 "that `headroom measure` found there.",
                                                 device.spec.name)
                                   : "Name the GPU with --device, or give its --profile.");
  return device;
}

/// The results that the work of a trace is judged against.
std::vector<Metric> needed_results(const Timeline& trace) {
  std::set<Metric> needed;
  const auto add_group = [&](MetricGroup group) {
    for (const Metric metric : metrics_in(group)) needed.insert(metric);
  };
  add_group(MetricGroup::launch);
  for (const WorkType& type : trace.work_types) {
    if (type.kind == WorkKind::h2d) needed.insert(Metric::transfer_h2d);
    if (type.kind == WorkKind::d2h) needed.insert(Metric::transfer_d2h);
    if (type.kind == WorkKind::d2d) needed.insert(Metric::memory_d2d);
    if (type.kind == WorkKind::memset) needed.insert(Metric::memory_memset);
    if (type.host_memory == MemoryKind::pageable && !trace.facts.devices[type.device].shares_host_memory)
      needed.insert(Metric::transfer_allocate);
  }
  const auto migrates = [](const TracedSpan& span) { return span.kind == SpanKind::page_in; };
  if (std::any_of(trace.spans.begin(), trace.spans.end(), migrates))
    needed.insert({Metric::transfer_h2d, Metric::transfer_d2h});
  if (!trace.facts.traffic.empty() || !trace.operators.empty()) add_group(MetricGroup::memory);
  for (const KernelTraffic& kernel : trace.facts.traffic) {
    if (kernel.counts) needed.insert({Metric::compute_fp32, Metric::compute_fp64});
  }
  return {needed.begin(), needed.end()};
}

}  // namespace

std::vector<DeviceProfile> ceilings_among(const std::vector<DeviceProfile>& known, const Timeline& trace,
                                          std::vector<std::string>& notes,
                                          const std::vector<DeviceProfile>& otherwise) {
  std::vector<DeviceProfile> ceilings;
  for (const TracedDevice& traced : trace.facts.devices) {
    const DeviceProfile* device = stand_in(known, traced, notes);
    if (device == nullptr) device = stand_in(otherwise, traced, notes);
    if (device != nullptr) {
      ceilings.push_back(*device);
    } else if (trace.facts.recording.profiler != Profiler::none) {
      ceilings.push_back(from_catalogue(traced, trace.facts.recording, notes));
    } else {
      ceilings.push_back(from_data_sheet(traced, "The profile does not hold this device", notes));
    }
  }
  return ceilings;
}

std::vector<DeviceProfile> ceilings_here(const Timeline& trace, const std::vector<DeviceProfile>& present,
                                         const CeilingSource& source, std::vector<std::string>& notes) {
  std::vector<DeviceProfile> ceilings;
  const std::vector<Metric> needed = needed_results(trace);
  std::map<std::string, DeviceProfile> measured;
  for (const TracedDevice& traced : trace.facts.devices) {
    const DeviceProfile* device = same_device(present, traced);
    try {
      if (device == nullptr) throw DeviceError("Headroom's own back ends do not find it");
      if (measured.count(device->id) == 0) measured[device->id] = source.local(device->id, needed);
      ceilings.push_back(measured[device->id]);
    } catch (const Error& error) {
      // The trace is worth more than the ceilings.
      ceilings.push_back(
          from_data_sheet(traced, fmt::format("The device could not be measured ({})", error.what()), notes));
    }
  }
  return ceilings;
}

}  // namespace headroom

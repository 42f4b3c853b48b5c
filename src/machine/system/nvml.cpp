#include "machine/system/nvml.hpp"

#include <array>

#include "machine/system/system_files.hpp"

// Some toolkits lack nvml.h. The signatures and constants here follow that of CUDA 12.9.
namespace headroom {
namespace {

constexpr int success = 0;
constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr int die_sensor = 0;
constexpr unsigned instant_power = 186;

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int status;
  unsigned value;  ///< The start of a union of eight bytes.
  unsigned rest;
};

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

/// From bit 1 up. Bit 0 only says that the GPU is idle.
constexpr std::array<const char*, 10> reason_names = {
    "application-clocks", "power-cap",   "hardware-slowdown", "sync-boost",  "software-thermal",
    "hardware-thermal",   "power-brake", "display-clock",     "board-limit", "reliability"};

void set_clock(std::optional<Hertz>& clock, std::optional<unsigned> reported) {
  if (reported > 0U) clock = megahertz(*reported);
}

void set_count(std::optional<int>& count, std::optional<unsigned> reported, int highest) {
  if (const auto valid = within(reported, 1, highest)) count = valid;
}

void set_watts(std::optional<double>& watts, std::optional<unsigned> milliwatts) {
  if (milliwatts > 0U) watts = *milliwatts / 1000.0;
}

}  // namespace

template <class... Arguments>
bool NvmlGpu::call(const char* function, Arguments... arguments) const {
  auto* entry = library_.find<int(Arguments...)>(function);
  return entry != nullptr && entry(arguments...) == success;
}

template <class... Arguments>
std::optional<unsigned> NvmlGpu::ask(const char* function, Arguments... arguments) const {
  unsigned answer = 0;
  if (!found() || !call(function, device_, arguments..., &answer)) return std::nullopt;
  return answer;
}

NvmlGpu::NvmlGpu(const std::string& pci_address, const std::string& uuid) : library_({"libnvidia-ml.so.1"}) {
  started_ = call("nvmlInit_v2");
  void* device = nullptr;
  if (started_ &&
      ((!pci_address.empty() && call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device)) ||
       (!uuid.empty() && call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device)))) {
    device_ = device;
  }
}

NvmlGpu::~NvmlGpu() {
  if (started_) call("nvmlShutdown");
}

void NvmlGpu::read_settings(DeviceState& state) const {
  if (!found()) return;
  std::array<char, 81> version{};
  if (call("nvmlSystemGetDriverVersion", version.data(), 80U)) state.driver = version.data();
  set_clock(state.core_clock.max, ask("nvmlDeviceGetMaxClockInfo", sm_clock));
  set_clock(state.memory_clock.max, ask("nvmlDeviceGetMaxClockInfo", memory_clock));
  set_watts(state.power_limit_watts, ask("nvmlDeviceGetEnforcedPowerLimit"));
  set_watts(state.default_power_limit_watts, ask("nvmlDeviceGetPowerManagementDefaultLimit"));
  unsigned ecc = 0;
  unsigned pending_ecc = 0;
  if (call("nvmlDeviceGetEccMode", device_, &ecc, &pending_ecc)) state.ecc = ecc != 0;
  set_count(state.max_link_generation, ask("nvmlDeviceGetGpuMaxPcieLinkGeneration"), 7);
  // These two are what the GPU and its slot can do together.
  set_count(state.slot_link_generation, ask("nvmlDeviceGetMaxPcieLinkGeneration"), 7);
  set_count(state.slot_link_lanes, ask("nvmlDeviceGetMaxPcieLinkWidth"), 32);
}

void NvmlGpu::read_activity(DeviceState& state) const {
  if (!found()) return;
  set_clock(state.core_clock.current, ask("nvmlDeviceGetClockInfo", sm_clock));
  set_clock(state.memory_clock.current, ask("nvmlDeviceGetClockInfo", memory_clock));
  set_count(state.link_generation, ask("nvmlDeviceGetCurrPcieLinkGeneration"), 7);
  set_count(state.link_lanes, ask("nvmlDeviceGetCurrPcieLinkWidth"), 32);
  if (const auto celsius = ask("nvmlDeviceGetTemperature", die_sensor)) state.temperature_celsius = *celsius;
  state.utilization = utilization();

  unsigned long long reasons = 0;
  if (!call("nvmlDeviceGetCurrentClocksEventReasons", device_, &reasons) &&
      !call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons)) {
    return;
  }
  state.throttle_reasons.clear();
  for (const char* name : reason_names) {
    reasons >>= 1U;
    if ((reasons & 1U) != 0) state.throttle_reasons.emplace_back(name);
  }
}

std::optional<double> NvmlGpu::utilization() const {
  Utilization percentages{};
  if (!found() || !call("nvmlDeviceGetUtilizationRates", device_, &percentages)) return std::nullopt;
  return percentages.gpu / 100.0;
}

std::optional<Hertz> NvmlGpu::core_clock() const {
  std::optional<Hertz> clock;
  set_clock(clock, ask("nvmlDeviceGetClockInfo", sm_clock));
  return clock;
}

std::optional<double> NvmlGpu::power_watts() const {
  FieldValue instant{instant_power};
  const bool known =
      found() && call("nvmlDeviceGetFieldValues", device_, 1, &instant) && instant.status == success;
  std::optional<double> watts;
  set_watts(watts, known ? instant.value : ask("nvmlDeviceGetPowerUsage"));
  return watts;
}

std::vector<int> NvmlGpu::process_ids() const {
  std::vector<int> ids;
  for (const char* function :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
    // Twice the room that is announced: some 535 drivers write a longer record.
    unsigned count = 128;
    std::vector<ProcessInfo> processes(std::size_t{2} * count);
    if (!found() || !call(function, device_, &count, processes.data())) continue;
    for (std::size_t index = 0; index < count && index < processes.size(); ++index) {
      ids.push_back(static_cast<int>(processes[index].pid));
    }
    break;
  }
  return ids;
}

bool NvmlGpu::chip_to_chip() const { return ask("nvmlDeviceGetC2cModeInfoV") > 0U; }

}  // namespace headroom

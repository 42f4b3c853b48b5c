// Sentences on a machine's state and its measured results. A fix starts with its command, so that wrapping
// does not break it.

#include <algorithm>

#include <fmt/core.h>

#include "analysis/catalogue/peaks.hpp"
#include "analysis/model/text.hpp"
#include "analysis/model/working_link.hpp"
#include "analysis/predict/result_peak.hpp"
#include "analysis/present/words/reader.hpp"
#include "analysis/present/words/words.hpp"

namespace headroom {
namespace evidence {
namespace {

/// "nvidia-smi -i 0000:3b:00.0", or as much of that as is known.
std::string nvidia_smi(const Reader& r) {
  // The address may come from a pasted file, and goes into a command.
  const std::string& address = r.state.pci_address;
  const bool plain = address.find_first_not_of("0123456789abcdefABCDEF:.") == std::string::npos;
  return address.empty() || !plain ? "nvidia-smi" : "nvidia-smi -i " + address;
}

std::string clock_text(std::optional<Hertz> clock, std::optional<Hertz> most) {
  return fmt::format("{} of {}", to_text(*clock), to_text(*most));
}

Words say(const OtherWork& /*e*/, const Reader& r, bool /*shown*/) {
  std::string message = fmt::format("Other work is running on this {}", r.on_gpu() ? "GPU" : "CPU");
  if (r.state.utilization) message += fmt::format(", {} of the time", percent(*r.state.utilization));
  if (!r.state.other_processes.empty()) message += ": " + join(r.state.other_processes, ", ");
  if (r.on_gpu() && !r.has_cuda())
    return {message + ". Whatever is timed now shares it with that work.", "", r.terms.list_processes};
  const std::string command = !r.on_gpu()         ? "top"
                              : r.traits.embedded ? "sudo fuser -v /dev/nvmap"
                                                  : nvidia_smi(r);
  return {message + ". Whatever is timed now shares it with that work.", "",
          fmt::format("`{}` lists the processes. Wait for them, or stop them.", command)};
}

std::string fastest_mode_fix(const DeviceState& state) {
  if (!state.fastest_power_mode) {
    return "`sudo nvpmodel -m N`, then `sudo jetson_clocks`. N is the ID of MAXN, or else of the mode with "
           "the most watts, in /etc/nvpmodel.conf: it differs between modules.";
  }
  if (state.fastest_power_mode->id == state.power_mode_id) {
    return "This is already the fastest mode in /etc/nvpmodel.conf, so the cap is in that file or in the "
           "boot firmware. Flash a current JetPack to lift it.";
  }
  return fmt::format(
      "`sudo nvpmodel -m {}`, then `sudo jetson_clocks`. That selects {}, which draws more power.",
      state.fastest_power_mode->id, state.fastest_power_mode->name);
}

Words say(const SlowerPowerMode& e, const Reader& r, bool shown) {
  std::vector<std::string> losses;
  if (e.memory_capped)
    losses.push_back(fmt::format("the memory peaks at {} of the module's {}", to_text(*r.spec.peak),
                                 to_text(*r.spec.module_peak)));
  if (e.clock_capped)
    losses.push_back(fmt::format("the {} stops at {}", r.on_gpu() ? "GPU" : "CPU",
                                 clock_text(r.state.core_clock.max, r.state.core_clock.ceiling)));
  if (e.all_sms) losses.push_back(fmt::format("{} of its {} SMs are on", *r.spec.compute_units, *e.all_sms));
  if (e.cores_off)
    losses.push_back(fmt::format("{} of {} CPU cores are on", *r.state.online_cpus, *r.state.present_cpus));
  const std::string message = e.slower    ? fmt::format("Power mode {} {} this module's fastest",
                                                        r.state.power_mode, shown ? "is not" : "may not be")
                              : e.all_sms ? "The module is not in its fastest power mode"
                                          : "The memory clock is capped";
  return {message + (losses.empty() ? "" : ": " + join(losses, "; ")) + ".",
          "`grep POWER_MODEL /etc/nvpmodel.conf` lists this board's modes.", fastest_mode_fix(r.state)};
}

Words say(const UnlockedClocks& e, const Reader& r, bool /*shown*/) {
  std::vector<std::string> low;
  if (e.core_low)
    low.push_back(fmt::format("the {} is at {}", r.on_gpu() ? "GPU" : "CPU",
                              clock_text(r.state.core_clock.current, r.state.core_clock.max)));
  if (e.memory_low)
    low.push_back("the memory is at " + clock_text(r.state.memory_clock.current, r.state.memory_clock.max));
  const Advice lock = clock_lock_advice(r, {"`sudo jetson_clocks` locks them until the next boot."});
  return {fmt::format("The clocks are not locked at their maxima{}{}. They rise only under sustained load, "
                      "so launches and short kernels can take several times longer.",
                      low.empty()                  ? ""
                      : r.state.sampled_under_load ? ": under load "
                                                   : ": ",
                      join(low, " and ")),
          "Lock them, and time the work again.", lock.fix, lock.code};
}

Words say(const LowGpuClocks& e, const Reader& r, bool /*shown*/) {
  std::vector<std::string> low;
  if (e.rated_core) low.push_back("the SMs run at " + clock_text(r.state.core_clock.current, e.rated_core));
  if (e.memory_low)
    low.push_back("the memory runs at " + clock_text(r.state.memory_clock.current, r.state.memory_clock.max));
  return {
      fmt::format("Under load {}{}.", join(low, " and "),
                  e.set_by_hand ? ", as a clock setting demands" : ""),
      fmt::format("`{} -q -d CLOCK,PERFORMANCE` shows the same during seconds of heavy work.", nvidia_smi(r)),
      fmt::format("`sudo {0} -rgc` and `sudo {0} -rac` undo locked and application clocks.", nvidia_smi(r))};
}

Words say(const LowCpuClock& e, const Reader& r, bool /*shown*/) {
  const ClockState& clock = r.state.core_clock;
  if (e.how == CpuClock::capped) {
    return {fmt::format("The CPU's clock is capped at {}.", clock_text(clock.max, clock.ceiling)), "",
            fmt::format("`sudo cpupower frequency-set{} -u {}MHz` lifts the cap.",
                        e.frugal ? " -g performance" : "", significant(clock.ceiling->value() / 1e6))};
  }
  return {fmt::format("The CPU's governor is {}, {}.", r.state.governor,
                      e.how == CpuClock::low_under_load
                          ? "and under load its fastest core ran at " + clock_text(clock.current, clock.max)
                          : "which can hold the clock down, most of all for short work"),
          "`headroom measure --device cpu --only memory` samples the clock under load.",
          "`sudo cpupower frequency-set -g performance` keeps the clock up until the next boot."};
}

Words say(const LoweredPowerLimit& /*e*/, const Reader& r, bool /*shown*/) {
  const std::string usual = significant(*r.state.default_power_limit_watts);
  return {
      fmt::format("The power limit is {} W, below the default of {} W.",
                  significant(*r.state.power_limit_watts), usual),
      fmt::format("`{} -q -d PERFORMANCE` shows SW Power Cap as active while your work runs.", nvidia_smi(r)),
      fmt::format("`sudo {} -pl {}` restores the default.", nvidia_smi(r), usual)};
}

Words say(const Throttling& e, const Reader& r, bool shown) {
  Words words = {
      fmt::format("The GPU {} ({})",
                  shown ? "is slowing itself down" : "reports that it is limiting its clock",
                  join(r.state.throttle_reasons, ", ")),
      fmt::format("`{} -q -d CLOCK` shows the SM clock well below its maximum while your work runs.",
                  nvidia_smi(r))};
  if (e.rated_core)
    words.message += ": under load it runs at " + clock_text(r.state.core_clock.current, e.rated_core);
  if (e.hot && r.state.temperature_celsius)
    words.message += fmt::format(", at {} C", significant(*r.state.temperature_celsius));
  words.message += ".";
  if (e.hot) {
    words.fix = fmt::format("`{} -q -d TEMPERATURE` shows its limits. Check the fans and the airflow.",
                            nvidia_smi(r));
  } else if (e.hardware) {
    words.fix = fmt::format(
        "`{} -q -d POWER,TEMPERATURE` shows which limit it met. Check the power supply, its cables and the "
        "cooling.",
        nvidia_smi(r));
  } else if (const auto& reasons = r.state.throttle_reasons;
             !e.limit_lowered && std::count(reasons.begin(), reasons.end(), "power-cap") == 0) {
    words.fix = fmt::format(
        "The board's own policy sets this limit. Check its power supply and its cooling, which `{} -q -d "
        "POWER,TEMPERATURE` shows.",
        nvidia_smi(r));
  } else if (e.limit_lowered) {
    const Words lowered = say(LoweredPowerLimit{}, r, shown);
    words.message += " " + lowered.message;
    words.fix = lowered.fix;
  } else {
    words.fix = fmt::format(
        "`sudo {0} -pl WATTS` raises the limit, if `{0} -q -d POWER` shows a higher maximum.", nvidia_smi(r));
  }
  return words;
}

Words say(const CpuQuota& e, const Reader& r, bool /*shown*/) {
  const double quota = *r.state.cpu_quota;
  return {fmt::format(
              "A cgroup's CPU quota allows the time of {} of the {} CPUs that this process sees. More "
              "threads than that use it up early, and then all of them are stopped until the next period.",
              significant(quota), e.cpus),
          "",
          fmt::format("`docker update --cpus {} CONTAINER` (or the job's CPU limit) lifts it. Otherwise set "
                      "OMP_NUM_THREADS={}.",
                      e.cpus, quota < 1 ? 1 : static_cast<int>(quota))};
}

std::string link_text(PcieLink link) {
  return fmt::format("PCIe {}.0 x{} ({})", link.generation, link.lanes,
                     to_text(pcie_peak(link.generation, link.lanes)));
}

Words say(const LinkBelowCard& e, const Reader& /*r*/, bool /*shown*/) {
  const std::string advice =
      e.slot_is_weaker
          ? fmt::format("Move the card to a PCIe {}.0 x{} slot wired to the CPU, if the board has one.",
                        e.card.generation, e.card.lanes)
          : "Reseat the card and any riser, and check the slot's speed and lane sharing in the firmware.";
  return {
      fmt::format("The link to the host {} {}, but the GPU is capable of {}.{} Only transfers are slowed.",
                  e.observed ? "runs at" : "is limited to", link_text(e.link), link_text(e.card),
                  e.slot_is_weaker ? " Its slot, or a bridge above it, offers less than that." : ""),
      "", "`sudo lspci -vv | grep -E '^[0-9a-f]|Lnk(Cap|Sta):'` shows each hop. " + advice};
}

std::string nodes_text(const std::vector<int>& nodes) {
  std::vector<std::string> numbers;
  numbers.reserve(nodes.size());
  for (const int node : nodes) numbers.push_back(std::to_string(node));
  return (nodes.size() == 1 ? "node " : "nodes ") + join(numbers, ", ");
}

Words say(const FarNode& e, const Reader& r, bool /*shown*/) {
  const std::string cpus = nodes_text(r.state.allowed_cpu_nodes);
  const std::string memory = nodes_text(r.state.allowed_memory_nodes);
  Words words = {
      fmt::format("The GPU is attached to NUMA node {}, ", e.near),
      "Run `headroom measure --only transfer` under that command and without it.",
      fmt::format("`numactl --cpunodebind={0} --membind={0} PROGRAM` keeps the threads and the memory there.",
                  e.near)};
  if (e.how == Numa::memory_far_from_threads) {
    words.message = fmt::format("This process takes its memory from NUMA {} but runs on {}.", memory, cpus);
  } else if (e.how == Numa::unbound) {
    words.message += fmt::format(
        "and this process is free to run on {}; from another node, transfers and launches are slower.", cpus);
  } else {
    words.message += fmt::format(
        "but this process {}, so its transfers cross between nodes.",
        e.how == Numa::threads_far_from_gpu ? "runs on " + cpus : "takes its memory from " + memory);
  }
  return words;
}

Words say(const DriverPeak& e, const Reader& r, bool /*shown*/) {
  return {
      fmt::format("The textbook formula over the driver's memory clock and bus width gives {}, but the "
                  "memory's peak is {}.{}",
                  to_text(*r.spec.driver_peak), to_text(e.truth),
                  r.traits.embedded ? " On a Jetson, CUDA's two figures do not describe the DRAM." : ""),
      "",
      fmt::format("Judge your figures against {}, not against what deviceQuery or cudaDeviceProp implies.",
                  to_text(*r.spec.peak))};
}

Words say(const EccInBand& /*e*/, const Reader& r, bool /*shown*/) {
  return {
      fmt::format("ECC is on, and on {} the check bits take a share of the bandwidth.", r.spec.memory_type),
      "Compare `headroom measure --only memory` with it on and off.",
      fmt::format("`sudo {} -e 0` and a reboot turn it off, if undetected memory errors are acceptable.",
                  nvidia_smi(r))};
}

Words say(const LopsidedLink& e, const Reader& r, bool /*shown*/) {
  return {fmt::format("Pinned copies reach {} to the device and {} from it.", to_text(e.up), to_text(e.down)),
          "",
          r.spec.shares_host_memory ? "Both are copies within one DRAM, and the slow one meets uncached "
                                      "pages. Use zero-copy or managed memory instead."
                                    : "Run on the GPU's own NUMA node, and check the IOMMU's mode and what "
                                      "else shares its PCIe switch."};
}

}  // namespace
}  // namespace evidence

Words words_for(const evidence::OfState& seen, const Reader& reader, bool shown) {
  return std::visit([&](const auto& e) { return evidence::say(e, reader, shown); }, seen);
}

void review_results(DeviceProfile& device) {
  const bool throttled = std::any_of(device.findings.begin(), device.findings.end(),
                                     [](const Finding& finding) { return is(finding, Cause::throttled); });
  for (Result& result : device.results) {
    if (throttled) result.labels.push_back(id_of(Cause::throttled));
    const auto peak = peak_for(result, device.spec);
    if (!peak || result.value <= *peak) continue;
    result.labels.emplace_back("above-peak");
    if (!result.note.empty()) continue;  // A small array's note gives the reason already.
    result.note = fmt::format(
        "It is above the peak of {}: {}.", value_text(*peak, result.unit),
        result.is(Metric::tensor_peak) && result.clock ? "the catalogue's rate for this GPU is too low"
        : result.unit == Unit::flops_per_second
            ? "the device ran faster than its nominal clock"
            : "a cache or compression served part of it, or the memory is faster than its listed speed");
  }
  for (const Finding& finding : worded(audit_results(device), device)) device.findings.push_back(finding);
}

std::string idle_link_note(const DeviceState& state) {
  const auto link = working_link(state);
  if (!link || link->observed || state.link_lanes.value_or(link->lanes) >= link->lanes) return {};
  return fmt::format(
      "At idle the link had {} of {} lanes. That may only save power; `headroom measure --only transfer` "
      "reads it under load.",
      *state.link_lanes, link->lanes);
}

}  // namespace headroom

#include "machine/collectors/counters.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/ingest/tools/lines.hpp"
#include "analysis/ingest/tools/nsight_launches.hpp"
#include "analysis/judge/program/kernel_names.hpp"
#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/collectors/collector_setup.hpp"
#include "machine/collectors/spool_reader.hpp"
#include "machine/system/files.hpp"
#include "machine/system/process.hpp"

namespace headroom {
namespace {

using importers::Counter;

/// Each counted launch is replayed several times, with its memory saved and restored.
constexpr std::size_t most_counted_shapes = 24;

/// The unqualified name, which the mangled one holds too, as a regular expression.
std::string name_pattern(const std::string& demangled) {
  std::string name = program::short_name(demangled);
  name.erase(0, name.rfind(':') + 1);
  std::replace_if(
      name.begin(), name.end(),
      [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '.');
  return name;
}

/// ncu's filter for the first launch of each costly kernel and grid; empty if no CUDA kernel ran.
std::string launch_filter(const Timeline& trace) {
  struct Shape {
    Nanos total = 0;
    std::size_t first_launch = 0;
    std::uint32_t type = 0;
  };
  std::map<std::pair<int, std::string>, std::size_t> launches_by_name;
  std::vector<std::size_t*> launches;
  for (const WorkType& type : trace.work_types)
    launches.push_back(&launches_by_name[{trace.facts.devices[type.device].process, type.name}]);
  std::map<std::pair<std::uint32_t, std::uint64_t>, Shape> by_shape;
  for (const TracedWork& work : trace.work) {
    if (trace.type_of(work).kind != WorkKind::kernel || trace.device_of(work).api != Api::cuda) continue;
    const std::size_t launch = ++*launches[work.type];
    by_shape.try_emplace({work.type, std::uint64_t{work.amount}}, Shape{0, launch, work.type})
        .first->second.total += work.duration();
  }
  std::vector<Shape> shapes;
  for (const auto& entry : by_shape) shapes.push_back(entry.second);
  std::sort(shapes.begin(), shapes.end(), [](const Shape& a, const Shape& b) { return a.total > b.total; });
  shapes.resize(std::min(shapes.size(), most_counted_shapes));
  std::set<std::string> names;
  std::set<std::string> ordinals;
  for (const Shape& shape : shapes) {
    names.insert(name_pattern(trace.work_types[shape.type].name));
    ordinals.insert(std::to_string(shape.first_launch));
  }
  if (shapes.empty()) return "";
  return fmt::format("::regex:.*({}).*:^({})$", join({names.begin(), names.end()}, "|"),
                     join({ordinals.begin(), ordinals.end()}, "|"));
}

std::optional<std::string> find_nsight_compute() {
  const std::string usual = "/usr/local/cuda/bin/ncu";
  if (auto found = find_program("ncu")) return found;
  return std::filesystem::exists(usual) ? std::optional(usual) : std::nullopt;
}

std::string why_no_counters(const std::string& log, const ChildResult& result) {
  if (contains(log, "ERR_NVGPUCTRPERM")) {
    return "the driver lets only root read them (ERR_NVGPUCTRPERM); use sudo, or load it with "
           "NVreg_RestrictProfilingToAdminUsers=0";
  }
  for (const std::string& line : split(log, '\n')) {
    const auto error = importers::after(line, "==ERROR==");
    if (error) return fmt::format("ncu says: {}", error->substr(0, error->find_last_not_of(". ") + 1));
  }
  return result.exit_status != 0 ? "ncu " + ending_text(result) : "ncu counted no kernel";
}

std::vector<KernelTraffic> traffic_in(std::string_view log) {
  const importers::Lines lines(log);
  std::vector<KernelTraffic> counted;
  for (const importers::Launch& launch : importers::read_launches(lines).all) {
    const auto read = launch.bytes_read();
    const auto written = launch.bytes_written();
    if (!read || !written) continue;
    const bool only_writes = *read * 100 < *written;
    counted.push_back({demangled(std::string(launch.name)), Bytes(*read + *written),
                       only_writes ? Op::fill : Op::kernel, true, launch.get(Counter::grid).value_or(0),
                       launch.get(Counter::block).value_or(0), launch.get(Counter::dram),
                       launch.get(Counter::memory), launch.get(Counter::compute)});
  }
  return counted;
}

std::vector<KernelTraffic> read_counters(const Timeline& trace) {
  const std::string filter = launch_filter(trace);
  if (filter.empty()) throw Error("they are read for CUDA kernels, and the program ran none");
  const std::optional<std::string> ncu = find_nsight_compute();
  if (!ncu) throw Error("Nsight Compute (ncu) is not installed, or not in PATH");
  const ChildResult listed = run_captured({{*ncu, "--query-metrics"}}, {Seconds(30), nullptr, mebibytes(64)});
  const std::string metrics = importers::metrics_to_ask(listed.output);
  const SpoolFolder folder;
  const std::string log_file = folder.path() + "/counters.csv";
  ChildCommand command{{*ncu,
                        "--clock-control",
                        "none",
                        "--target-processes",
                        "all",
                        "--csv",
                        "--page",
                        "raw",
                        "--print-units",
                        "base",
                        "--print-kernel-base",
                        "mangled",
                        "--kernel-name-base",
                        "mangled",
                        "--kernel-id",
                        filter,
                        "--metrics",
                        metrics,
                        "--log-file",
                        log_file}};
  command.arguments.insert(command.arguments.end(), trace.facts.command.begin(), trace.facts.command.end());
  const ChildResult result = run_captured(command, {std::nullopt, nullptr, mebibytes(1)});
  const std::string log = std::filesystem::exists(log_file) ? read_file(log_file, mebibytes(256)) : "";
  std::vector<KernelTraffic> counted = traffic_in(log);
  if (counted.empty()) throw Error(why_no_counters(log + result.output + result.errors, result));
  return counted;
}

}  // namespace

void count_kernel_traffic(Timeline& trace) {
  try {
    const std::vector<KernelTraffic> counted = read_counters(trace);
    trace.facts.traffic.insert(trace.facts.traffic.end(), counted.begin(), counted.end());
    trace.facts.notes.push_back(fmt::format(
        "Kernels' bytes are the {} that Nsight Compute counted in a second run, from a cold cache.",
        counted.front().dram_share ? "DRAM traffic" : "traffic between L2 and memory"));
  } catch (const Error& error) {
    trace.facts.notes.push_back(fmt::format("No hardware counters were read: {}.", error.what()));
  }
}

}  // namespace headroom

#include "app/kernel.hpp"

#include <algorithm>
#include <filesystem>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "app/saved_profile.hpp"
#include "machine/backends/inventory.hpp"
#include "machine/kernel/benchmark_kernel.hpp"
#include "machine/system/examine.hpp"
#include "machine/system/files.hpp"
#include "machine/system/resources.hpp"

namespace headroom {
namespace {

constexpr Bytes largest_source = mebibytes(4);

bool is_cuda_file(const std::string& path) {
  const std::string name = lower(path);
  if (ends_with(name, ".cu") || ends_with(name, ".cuh")) return true;
  if (ends_with(name, ".cl")) return false;
  throw InputError(fmt::format("cannot tell the language of {}: the name must end in .cu or .cl", path));
}

std::string macro_lines(const std::vector<std::string>& defines) {
  std::string lines;
  for (const std::string& define : defines) {
    if (define.empty() || !(is_letter(define[0]) || define[0] == '_') || contains(define, "\n")) {
      throw InputError(fmt::format("--define takes NAME or NAME=VALUE, not '{}'", define));
    }
    const std::size_t equals = define.find('=');
    lines += fmt::format("#define {} {}\n", define.substr(0, equals),
                         equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return lines;
}

UserSource load_source(const KernelRequest& request) {
  UserSource source{request.file, pasted_code(read_file(request.file, largest_source)), "",
                    macro_lines(request.defines)};
  if (source.code.find('\0') != std::string::npos)
    throw InputError(fmt::format("{} is not a text file in UTF-8", request.file));
  for (const std::string& folder : request.include_folders) {
    std::error_code unreadable;
    if (!std::filesystem::is_directory(folder, unreadable))
      throw InputError(fmt::format("--include {}: there is no such folder", folder));
    source.include_folders.push_back(std::filesystem::absolute(folder));
  }
  if (contains(source.code, "include")) {
    source.include_folders.insert(source.include_folders.begin(),
                                  std::filesystem::absolute(request.file).parent_path());
  }
  return source;
}

FoundDevice cuda_device(const std::string& typed) {
  FoundDevice device = find_devices({typed.empty() ? "cuda:0" : typed}).devices.front();
  if (starts_with(device.description.id, "cuda")) return device;
  throw InputError(fmt::format("a .cu file needs a CUDA device, and {} is not one", device.description.id));
}

/// Every back end is started, since a chip's native one knows its caches better than OpenCL does.
FoundDevice opencl_device(const std::string& typed) {
  const Inventory all = find_devices({});
  const std::string id = typed.empty() ? "" : find_devices({typed}).devices.front().description.id;
  const FoundDevice* chosen = nullptr;
  for (const FoundDevice& device : all.devices) {
    const DeviceProfile& found = device.description;
    if (!starts_with(found.id, "opencl") || !(id.empty() || id == found.id || id == found.same_chip_as))
      continue;
    if (chosen == nullptr ||
        (found.spec.kind == DeviceKind::gpu && chosen->description.spec.kind != DeviceKind::gpu))
      chosen = &device;
  }
  if (chosen != nullptr) return *chosen;
  const auto absent = std::find_if(all.absent.begin(), all.absent.end(),
                                   [](const Skip& skip) { return skip.name == "opencl"; });
  throw InputError(fmt::format("a .cl file needs an OpenCL device: {}",
                               absent != all.absent.end() ? absent->reason : "no driver reaches " + id));
}

/// The roofline needs a rate of arithmetic, which must be measured where no data sheet gives it.
void add_compute_ceilings(DeviceProfile& device, const KernelOptions& options) {
  if (options.flops.empty() || device.spec.compute_peaks.count({DataType::fp32}) != 0) return;
  device.results = local_ceilings(device.id, {Metric::compute_fp32, Metric::compute_fp64}).results;
}

}  // namespace

Answer judge_kernel(const KernelRequest& request, const KernelWatch& watch) {
  const bool is_cuda = is_cuda_file(request.file);
  UserSource source = load_source(request);
  const KernelText kernel_text = find_kernel(source.code, request.name, request.file);
  source.kernel = kernel_text.name;

  watch.on_step("the start of the device", false);
  FoundDevice found = is_cuda ? cuda_device(request.device) : opencl_device(request.device);
  examine(found.description);
  const std::unique_ptr<Device> device = found.open();
  const std::unique_ptr<Queue> queue = device->make_queue();
  watch.on_step("the compilation", false);
  const auto program = (is_cuda ? compile_cuda_program : compile_opencl_program)(*queue, source);
  const std::unique_ptr<UserKernel> kernel = program->kernel(source.kernel);
  Plan plan = first_plan(kernel_text, *kernel, request.options);
  add_compute_ceilings(found.description, request.options);
  const MemoryRoom room{available_memory(), device->free_memory(), device->capabilities().max_allocation};
  return benchmark_kernel({*device, *queue, *kernel, watch}, std::move(plan), found.description, room);
}

}  // namespace headroom

#include "app/kernel.hpp"

#include <algorithm>
#include <filesystem>

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"
#include "app/saved_profile.hpp"
#include "machine/backends/inventory.hpp"
#include "machine/kernel/benchmark_kernel.hpp"
#include "machine/source/unit.hpp"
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
  UserSource source{request.file, pasted_code(read_file(request.file, largest_source)), request.name,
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
    for (std::string& folder : folders_beside({source.path, source.code}, source.include_folders))
      source.include_folders.push_back(std::move(folder));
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
void add_compute_ceilings(DeviceProfile& device) {
  if (device.spec.compute_peaks.count({DataType::fp32}) != 0) return;
  device.results = local_ceilings(device.id, {Metric::compute_fp32, Metric::compute_fp64}).results;
}

/// `--name` may leave out the namespace, and the template arguments to choose every instance.
std::vector<std::string> chosen_kernels(const std::vector<std::string>& all, const KernelRequest& request) {
  if (all.empty()) throw InputError(fmt::format("{} holds no __global__ or __kernel function", request.file));
  const auto without_spaces = [](std::string name) {
    name.erase(std::remove(name.begin(), name.end(), ' '), name.end());
    return name;
  };
  const std::string wanted = without_spaces(request.name);
  std::vector<std::string> chosen;
  std::copy_if(all.begin(), all.end(), std::back_inserter(chosen), [&](const std::string& name) {
    const std::string compared =
        "::" + without_spaces(contains(wanted, "<") ? name : name.substr(0, name.find('<')));
    return wanted.empty() || ends_with(compared, "::" + wanted);
  });
  // The compiler may spell an instance's arguments otherwise than they were typed.
  if (chosen.empty() && contains(wanted, "<") && all.size() == 1) return all;
  if (!chosen.empty()) return chosen;
  throw InputError(
      fmt::format("{} has no kernel named '{}'; it has {}", request.file, request.name, join(all, ", ")));
}

KernelText text_of(const UserKernel& kernel, const std::string& name, const UserSource& source) {
  const std::string file = kernel.defined_in();
  const bool is_own = file.empty() || file == source.path;
  return find_kernel(is_own ? source.code : pasted_code(read_file(file, largest_source)), name);
}

/// Of the NAME=VALUE options, those that name one of these parameters.
std::vector<std::string> naming_one_of(std::vector<std::string> typed,
                                       const std::vector<Parameter>& parameters) {
  const auto is_for_another = [&](const std::string& option) {
    return std::none_of(parameters.begin(), parameters.end(), [&](const Parameter& parameter) {
      return parameter.name == trim(std::string_view(option).substr(0, option.find('=')));
    });
  };
  typed.erase(std::remove_if(typed.begin(), typed.end(), is_for_another), typed.end());
  return typed;
}

void require_each_option_used(UserProgram& program, const std::vector<std::string>& names,
                              const UserSource& source, const KernelOptions& options) {
  if (names.size() == 1 || (options.arguments.empty() && options.fills.empty())) return;
  std::vector<Parameter> all;
  for (const std::string& name : names) {
    try {
      const std::unique_ptr<UserKernel> kernel = program.kernel(name);
      for (const Parameter& parameter : named_parameters(text_of(*kernel, name, source), *kernel))
        all.push_back(parameter);
    } catch (const InputError&) {
      // It is reported in its turn.
    }
  }
  for (const auto& [flag, typed] : {std::pair{"--arg", options.arguments}, {"--fill", options.fills}}) {
    for (const std::string& option : typed) {
      if (naming_one_of({option}, all).empty())
        throw InputError(fmt::format("{} {}: no kernel in {} has that parameter", flag, option, source.path));
    }
  }
}

}  // namespace

void judge_kernels(const KernelRequest& request, const KernelWatch& watch) {
  const bool is_cuda = is_cuda_file(request.file);
  UserSource source = load_source(request);
  if (trim(source.code).empty()) chosen_kernels({}, request);

  watch.on_step("the start of the device", false);
  FoundDevice found = is_cuda ? cuda_device(request.device) : opencl_device(request.device);
  examine(found.description);
  const std::unique_ptr<Device> device = found.open();
  const std::unique_ptr<Queue> queue = device->make_queue();
  watch.on_step("the compilation", false);
  const std::unique_ptr<UserProgram> program =
      (is_cuda ? compile_cuda_program : compile_opencl_program)(*queue, source);
  const std::vector<std::string> names = chosen_kernels(program->kernel_names(), request);
  require_each_option_used(*program, names, source, request.options);
  watch.on_kernels(names);
  for (std::size_t place = request.first_kernel; place < names.size(); ++place) {
    queue->wait();
    watch.on_kernel(place);
    watch.on_step("the compilation", false);
    try {
      const std::unique_ptr<UserKernel> kernel = program->kernel(names[place]);
      const KernelText text = text_of(*kernel, names[place], source);
      KernelOptions options = request.options;
      for (std::vector<std::string>* typed : {&options.arguments, &options.fills}) {
        if (names.size() > 1) *typed = naming_one_of(*typed, named_parameters(text, *kernel));
      }
      Plan plan = first_plan(text, *kernel, options);
      const MemoryRoom room{available_memory(), device->free_memory(), device->capabilities().max_allocation};
      Answer answer = benchmark_kernel({*device, *queue, *kernel, watch}, std::move(plan), found.description,
                                       room, add_compute_ceilings);
      for (std::string& note : program->notes()) answer.notes.push_back(std::move(note));
      watch.on_answer(answer);
    } catch (const InputError& error) {
      if (names.size() == 1) throw;
      watch.on_refusal(error.what());
    }
  }
}

}  // namespace headroom

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/backends/cuda/compilers.hpp"
#include "machine/backends/cuda/prelude.hpp"
#include "machine/backends/cuda/toolkit.hpp"
#include "machine/system/shared_library.hpp"

namespace headroom::cuda {
namespace {

namespace fs = std::filesystem;

/// The release that Headroom was built with comes first, since the driver is known to run its code.
std::vector<std::string> library_candidates() {
  if (const char* chosen = std::getenv("HEADROOM_NVRTC")) return {chosen};
  constexpr int major = CUDART_VERSION / 1000;
  const std::string release = major >= 12   ? fmt::format("{}", major)
                              : major == 11 ? "11.2"
                                            : fmt::format("{}.{}", major, CUDART_VERSION % 1000 / 10);
  std::vector<std::string> paths;
  for (const std::string& name : {"libnvrtc.so." + release, std::string("libnvrtc.so")}) {
    const std::vector<std::string> places = places_of_library(name);
    paths.insert(paths.end(), places.begin(), places.end());
  }
  return paths;
}

/// NVRTC's calls, which return 0 for success.
struct Nvrtc {
  using Program = struct OpaqueProgram*;
  using Names = const char* const*;
  using GetSize = int(Program, std::size_t*);
  using GetBytes = int(Program, char*);

  SharedLibrary library{library_candidates()};
  template <class Function>
  Function* call(const char* name) const {
    return library.find<Function>(name);
  }

  std::string fetch(Program program, const std::string& what) const {
    std::size_t size = 0;
    call<GetSize>(fmt::format("nvrtcGet{}Size", what).c_str())(program, &size);
    std::string bytes(size, '\0');
    call<GetBytes>(("nvrtcGet" + what).c_str())(program, bytes.data());
    return bytes;
  }

  /// Empty before CUDA 11.2.
  std::vector<int> architectures() const {
    int count = 0;
    if (auto* number = call<int(int*)>("nvrtcGetNumSupportedArchs")) number(&count);
    std::vector<int> supported(count);
    if (count > 0) call<int(int*)>("nvrtcGetSupportedArchs")(supported.data());
    return supported;
  }

  fs::path folder() const {
    Dl_info found{};
    ::dladdr(reinterpret_cast<void*>(call<int(int*, int*)>("nvrtcVersion")), &found);
    return fs::path(found.dli_fname).parent_path();
  }

  std::pair<int, int> version() const {
    std::pair<int, int> numbers;
    call<int(int*, int*)>("nvrtcVersion")(&numbers.first, &numbers.second);
    return numbers;
  }

  /// NVRTC opens this by its bare name, which fails if the toolkit is not on the loader's path.
  void preload_builtins() const {
    const auto [major, minor] = version();
    const SharedLibrary builtins({folder() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)});
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  if (!loaded.library.loaded()) {
    throw DeviceError(
        fmt::format("a .cu file needs nvcc or NVRTC, which come with the CUDA toolkit ({}); set CUDA_HOME to "
                    "the toolkit, "
                    "or HEADROOM_NVRTC to libnvrtc.so",
                    loaded.library.error()));
  }
  return loaded;
}

/// The toolkit's own headers give cuda_fp16.h, cooperative groups and libcu++.
std::vector<std::string> include_options(std::vector<std::string> folders) {
  std::vector<std::string> toolkits = toolkit_folders();
  toolkits.insert(toolkits.begin(), nvrtc().folder().parent_path());
  for (const std::string& toolkit : toolkits) {
    std::error_code unreadable;
    if (!fs::exists(toolkit + "/include/cuda_fp16.h", unreadable)) continue;
    folders.insert(folders.end(), {toolkit + "/include", toolkit + "/include/cccl"});
    break;
  }
  for (std::string& folder : folders) folder.insert(0, "--include-path=");
  return folders;
}

}  // namespace

CompilerOutput compile_with_nvrtc(const CompilerInput& input) {
  using Program = Nvrtc::Program;
  const Nvrtc& api = nvrtc();
  api.preload_builtins();
  std::map<std::string, std::string> headers = input.headers;
  for (const char* name : stand_in_headers()) headers[name];
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  Program program = nullptr;
  const int created = api.call<int(Program*, const char*, const char*, int, Nvrtc::Names, Nvrtc::Names)>(
      "nvrtcCreateProgram")(&program, input.code.c_str(), "kernels.cu", static_cast<int>(headers.size()),
                            texts.data(), names.data());
  if (created != 0) throw DeviceError(fmt::format("NVRTC failed to start: error {}", created));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program,
                                                          api.call<int(Program*)>("nvrtcDestroyProgram"));

  const int architecture = std::stoi(input.architecture);
  const std::vector<int> supported = api.architectures();
  const bool native = std::find(supported.begin(), supported.end(), architecture) != supported.end();
  const int target = supported.empty() ? architecture : std::min(architecture, supported.back());
  std::vector<std::string> options = include_options(input.folders);
  options.push_back(native ? "--gpu-architecture=sm_" + input.architecture
                           : fmt::format("--gpu-architecture=compute_{}", target));
  options.insert(options.end(),
                 {supported.empty() ? "--std=c++14" : "--std=c++17", "-lineinfo", "-default-device"});
  if (native && api.version().first >= 12) options.emplace_back("--ptxas-options=-v");
  std::vector<const char*> pointers(options.size());
  std::transform(options.begin(), options.end(), pointers.begin(),
                 [](const std::string& option) { return option.c_str(); });
  const int status = api.call<int(Program, int, Nvrtc::Names)>("nvrtcCompileProgram")(
      program, static_cast<int>(pointers.size()), pointers.data());
  const std::string log = api.fetch(program, "ProgramLog").c_str();
  if (status != 0) return {"", log};
  // A driver that is older than NVRTC runs its machine code, but refuses its PTX.
  return {api.fetch(program, "PTX").c_str(), log, {native ? api.fetch(program, "CUBIN") : "", log}};
}

}  // namespace headroom::cuda

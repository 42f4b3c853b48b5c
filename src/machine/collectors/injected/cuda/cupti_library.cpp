#include "machine/collectors/injected/cuda/cupti_library.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "machine/collectors/injected/host_process.hpp"
#include "machine/collectors/injected/jetson_rights.hpp"

namespace headroom::spool {
namespace {

void add_copies_in(const std::string& folders, std::vector<std::string>& paths) {
  glob_t found{};
  if (::glob((folders + "/libcupti.so*").c_str(), 0, nullptr, &found) == 0) {
    paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
}

/// The folders of Python packages from which this process has loaded code.
std::vector<std::string> package_folders(const std::vector<std::string>& libraries) {
  std::vector<std::string> folders;
  for (const std::string& path : libraries) {
    const std::string marker = "-packages/";
    const std::size_t at = path.rfind(marker);
    if (at == std::string::npos) continue;
    const std::string folder = path.substr(0, at + marker.size());
    if (std::find(folders.begin(), folders.end(), folder) == folders.end()) folders.push_back(folder);
  }
  return folders;
}

/// The likeliest to suit this program come first.
std::vector<std::string> cupti_candidates() {
  if (const char* chosen = std::getenv(cupti_variable)) return {chosen};
  const std::vector<std::string> libraries = loaded_libraries();
  std::vector<std::string> paths;
  // Two copies in one process would fight over the driver, so one that is loaded comes first.
  for (const std::string& path : libraries) {
    if (path.find("/libcupti") != std::string::npos) paths.push_back(path);
  }
  for (const std::string& folder : package_folders(libraries)) add_copies_in(folder + "nvidia/*/lib", paths);
  paths.emplace_back("libcupti.so");
  for (int major = CUDA_VERSION / 1000 + 2; major >= 12; --major)
    paths.push_back("libcupti.so." + std::to_string(major));
  const char* const toolkits[] = {std::getenv("CUDA_HOME"),    std::getenv("CUDA_PATH"),
                                  std::getenv("CONDA_PREFIX"), HEADROOM_CUDA_TOOLKIT,
                                  "/usr/local/cuda*",          "/opt/cuda"};
  for (const char* toolkit : toolkits) {
    if (toolkit == nullptr) continue;
    for (const char* folder : {"/extras/CUPTI/lib64", "/lib64", "/lib"})
      add_copies_in(toolkit + std::string(folder), paths);
  }
  add_copies_in("/usr/lib/*-linux-gnu", paths);
  return paths;
}

}  // namespace

bool Cupti::open(const std::string& path) {
  library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return false;
  const auto find = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(::dlsym(library, name));
    return function != nullptr;
  };
  find(enable_runtime_call, "cuptiActivityEnableRuntimeApi");
  find(enable_driver_call, "cuptiActivityEnableDriverApi");
  find(attach_nvtx, "InitializeInjectionNvtx2");
  return find(version, "cuptiGetVersion") && find(device_id, "cuptiGetDeviceId") &&
         find(subscribe, "cuptiSubscribe") && find(unsubscribe, "cuptiUnsubscribe") &&
         find(enable_callback, "cuptiEnableCallback") && find(callback_name, "cuptiGetCallbackName") &&
         find(result_string, "cuptiGetResultString") && find(timestamp, "cuptiGetTimestamp") &&
         find(stream_id, "cuptiGetStreamIdEx") && find(set_thread_id_type, "cuptiSetThreadIdType") &&
         find(register_buffers, "cuptiActivityRegisterCallbacks") && find(enable, "cuptiActivityEnable") &&
         find(disable, "cuptiActivityDisable") && find(flush, "cuptiActivityFlushAll") &&
         find(next_record, "cuptiActivityGetNextRecord") &&
         find(dropped_records, "cuptiActivityGetNumDroppedRecords") &&
         find(configure_migrations, "cuptiActivityConfigureUnifiedMemoryCounter");
}

std::string Cupti::describe(CUptiResult result) const {
  const char* name = nullptr;
  result_string(result, &name);
  return name != nullptr ? name : "CUPTI error " + std::to_string(result);
}

std::string subscribe_to_cupti(Cupti& cupti, CUpti_SubscriberHandle& subscriber, CUpti_CallbackFunc callback,
                               void* data) {
  std::string reason =
      "no CUPTI library was found: install the CUDA toolkit's or pip's (nvidia-cuda-cupti), or name one in "
      "HEADROOM_CUPTI";
  for (const std::string& path : cupti_candidates()) {
    if (!cupti.open(path)) continue;
    std::uint32_t version = 0;
    cupti.version(&version);
    if (const char* lack = jetson_lacks_rights("", version, ::geteuid() == 0)) return lack;
    CUptiResult result = cupti.subscribe(&subscriber, callback, data);
    if (result == CUPTI_SUCCESS) {
      cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
      result = cupti.enable(CUPTI_ACTIVITY_KIND_DEVICE);
      if (result == CUPTI_SUCCESS) return "";
      cupti.unsubscribe(subscriber);
    }
    constexpr int multiple_subscribers = 39;
    if (result == multiple_subscribers || result == CUPTI_ERROR_MAX_LIMIT_REACHED) {
      return "another profiler or debugger is attached to the program, and CUDA allows only one";
    }
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) return "this driver allows only root to trace";
    reason = path + " does not work with this driver (" + cupti.describe(result) +
             "); name another in HEADROOM_CUPTI";
  }
  return reason;
}

}  // namespace headroom::spool

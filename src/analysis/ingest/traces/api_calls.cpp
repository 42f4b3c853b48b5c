#include "analysis/ingest/traces/api_calls.hpp"

#include <algorithm>

namespace headroom {
namespace {

struct Family {
  std::string_view stem;  ///< What follows "cuda", "cu" or "hip".
  CallKind kind;
  Ordering ordering = Ordering::none;
};

/// The first that matches counts.
constexpr Family families[] = {
    {"LaunchHostFunc", CallKind::other},
    {"Launch", CallKind::launch},
    {"ModuleLaunch", CallKind::launch},
    {"ExtModuleLaunch", CallKind::launch},
    {"ExtLaunch", CallKind::launch},
    {"GraphLaunch", CallKind::graph},
    {"GraphInstantiate", CallKind::other},
    {"Memcpy", CallKind::copy},
    {"Memset", CallKind::launch},
    {"MemPrefetch", CallKind::other},
    {"DeviceSynchronize", CallKind::wait},
    {"ThreadSynchronize", CallKind::wait},
    {"CtxSynchronize", CallKind::wait},
    {"StreamSynchronize", CallKind::wait},
    {"EventSynchronize", CallKind::wait},
    {"StreamQuery", CallKind::wait},
    {"EventQuery", CallKind::wait},
    {"EventRecord", CallKind::other, Ordering::records_event},
    {"StreamWaitEvent", CallKind::other, Ordering::awaits_event},
    {"StreamBeginCapture", CallKind::other, Ordering::begins_capture},
    {"StreamEndCapture", CallKind::other, Ordering::ends_capture},
    {"Malloc", CallKind::allocate},
    {"MemAlloc", CallKind::allocate},
    {"HostAlloc", CallKind::allocate},
    {"HostMalloc", CallKind::allocate},
    {"MemHostAlloc", CallKind::allocate},
    {"HostRegister", CallKind::allocate},
    {"MemHostRegister", CallKind::allocate},
    {"MemCreate", CallKind::allocate},
    {"Free", CallKind::release},
    {"HostFree", CallKind::release},
    {"MemFree", CallKind::release},
    {"HostUnregister", CallKind::release},
    {"MemHostUnregister", CallKind::release},
    {"MemRelease", CallKind::release},
    {"Init", CallKind::start_up},
    {"CtxCreate", CallKind::start_up},
    {"CtxDestroy", CallKind::start_up},
    {"DevicePrimaryCtxRe", CallKind::start_up},
    {"DeviceReset", CallKind::start_up},
    {"SetDeviceFlags", CallKind::other},
    {"ModuleLoad", CallKind::build},
    {"LibraryLoad", CallKind::build},
    {"LinkAdd", CallKind::build},
    {"LinkComplete", CallKind::build},
};

constexpr std::string_view linear_copies[] = {"Memcpy",          "MemcpyAsync", "MemcpyHtoD",
                                              "MemcpyHtoDAsync", "MemcpyDtoH",  "MemcpyDtoHAsync"};

Launches launched_by(std::string_view stem) {
  if (stem == "LaunchKernel" || stem == "LaunchCooperativeKernel") return Launches::kernel;
  if (stem == "LaunchKernelEx" || stem == "LaunchKernelExC") return Launches::configured_kernel;
  return stem == "GraphLaunch" ? Launches::graph : Launches::nothing;
}

}  // namespace

std::optional<ApiFunction> classify_cuda_function(std::string_view cupti_name) {
  const std::string_view name = cupti_name.substr(0, cupti_name.find('_'));
  const bool hip = name.substr(0, 3) == "hip";
  if (name.substr(0, 2) != "cu" && !hip) return std::nullopt;
  const std::string_view stem = name.substr(hip ? 3 : name.substr(0, 4) == "cuda" ? 4 : 2);
  for (const Family& family : families) {
    if (stem.substr(0, family.stem.size()) != family.stem) continue;
    ApiFunction function{std::string(name), family.kind};
    function.blocking = family.kind == CallKind::copy && stem.find("Async") == std::string_view::npos;
    function.polls = stem.find("Query") != std::string_view::npos;
    function.linear_copy = std::count(std::begin(linear_copies), std::end(linear_copies), stem) > 0;
    function.ordering = family.ordering;
    function.per_thread_stream = cupti_name.find("_ptsz") != std::string_view::npos;
    function.launches = launched_by(stem);
    return function;
  }
  return std::nullopt;
}

}  // namespace headroom

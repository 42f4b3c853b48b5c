#include "machine/collectors/injected/opencl/loader.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "machine/collectors/injected/host_process.hpp"

// clang-format off
#ifdef CL_VERSION_3_0
#define HEADROOM_HOOKED_FROM_3_0(X) X(clCreateBufferWithProperties) X(clCreateImageWithProperties)
#else
#define HEADROOM_HOOKED_FROM_3_0(X)
#endif
#define HEADROOM_HOOKED_FUNCTIONS(X)                                                                         \
  X(clCreateContext) X(clCreateContextFromType) X(clCreateCommandQueue)                                      \
  X(clCreateCommandQueueWithProperties) X(clReleaseCommandQueue) X(clGetCommandQueueInfo)                    \
  X(clGetEventProfilingInfo) X(clBuildProgram) X(clCreateBuffer) X(clReleaseMemObject) X(clSVMAlloc)         \
  X(clSVMFree) X(clFinish) X(clWaitForEvents) X(clEnqueueNDRangeKernel) X(clEnqueueTask)                     \
  X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer)               \
  X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) X(clEnqueueReadImage)    \
  X(clEnqueueWriteImage) X(clEnqueueCopyImage) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)              \
  X(clEnqueueMigrateMemObjects) X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap)              \
  X(clEnqueueSVMUnmap) X(clEnqueueMarker) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList)     \
  X(clEnqueueWaitForEvents) X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage)                      \
  X(clEnqueueFillImage) X(clEnqueueMapImage) X(clCreateSubBuffer) X(clCreateImage) X(clCreateImage2D)        \
  X(clCreateImage3D) X(clSetKernelArg) X(clSetKernelArgSVMPointer) HEADROOM_HOOKED_FROM_3_0(X)
#define HEADROOM_USED_FUNCTIONS(X)                                                                           \
  X(clGetDeviceInfo) X(clGetEventInfo) X(clGetImageInfo) X(clGetKernelInfo) X(clGetKernelArgInfo)            \
  X(clGetMemObjectInfo) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseEvent) X(clRetainEvent)
// clang-format on

namespace headroom::spool {
namespace {

using Lookup = void* (*)(void*, const char*);

/// glibc's own `dlsym`. Its version depends on the release and the processor.
Lookup real_dlsym() {
  static const Lookup real = [] {
    for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
      if (void* found = ::dlvsym(RTLD_NEXT, "dlsym", version)) return reinterpret_cast<Lookup>(found);
    }
    return Lookup{};
  }();
  return real;
}

bool is_loader(const char* path) { return path != nullptr && std::strstr(path, "libOpenCL") != nullptr; }

/// A loader that came with a plug-in or through `dlopen` is not among the symbols that follow ours.
void* find_loader() {
  if (real_dlsym()(RTLD_NEXT, "clFinish") != nullptr) return RTLD_NEXT;
  for (const std::string& path : loaded_libraries()) {
    if (is_loader(path.c_str())) return ::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
  return ::dlopen("libOpenCL.so.1", RTLD_LAZY);
}

cl_icd_dispatch loader_functions() {
  void* loader = find_loader();
  cl_icd_dispatch table{};
#define HEADROOM_FIND(name) table.name = reinterpret_cast<decltype(table.name)>(real_dlsym()(loader, #name));
  HEADROOM_HOOKED_FUNCTIONS(HEADROOM_FIND)
  HEADROOM_USED_FUNCTIONS(HEADROOM_FIND)
#undef HEADROOM_FIND
  return table;
}

void* hook_named(const char* wanted) {
#define HEADROOM_MATCH(name) \
  if (std::strcmp(wanted, #name) == 0) return reinterpret_cast<void*>(&::name);
  HEADROOM_HOOKED_FUNCTIONS(HEADROOM_MATCH)
#undef HEADROOM_MATCH
  return nullptr;
}

[[gnu::noinline]] void* hook_in_place_of(void* library, const char* name) {
  void* hook = hook_named(name);
  void* real = hook == nullptr ? nullptr : real_dlsym()(library, name);
  Dl_info origin{};
  return real != nullptr && ::dladdr(real, &origin) != 0 && is_loader(origin.dli_fname) ? hook : nullptr;
}

std::atomic<const cl_icd_dispatch*>& next_layer() {
  static std::atomic<const cl_icd_dispatch*> table{nullptr};
  return table;
}

}  // namespace

const cl_icd_dispatch& driver() {
  if (const cl_icd_dispatch* layer = next_layer().load()) return *layer;
  static const cl_icd_dispatch loader = loader_functions();
  return loader;
}

}  // namespace headroom::spool

/// The last line must compile to a jump: glibc resolves RTLD_NEXT and RTLD_DEFAULT from the return address.
extern "C" void* dlsym(void* library, const char* name) noexcept {
  using namespace headroom::spool;
  if (library != RTLD_NEXT && library != RTLD_DEFAULT && name[0] == 'c' && name[1] == 'l') {
    if (void* hook = hook_in_place_of(library, name)) return hook;
  }
  using Jump = void* (*)(void*, const char*) noexcept;
  return reinterpret_cast<Jump>(real_dlsym())(library, name);
}

// The layer interface is spelled out here because Ubuntu 20.04's headers predate cl_layer.h.
extern "C" cl_int clGetLayerInfo(cl_uint question, std::size_t size, void* answer, std::size_t* answer_size) {
  constexpr cl_uint api_version_question = 0x4240, api_version = 100;
  if (question != api_version_question || (answer != nullptr && size < sizeof api_version))
    return CL_INVALID_VALUE;
  if (answer != nullptr) std::memcpy(answer, &api_version, sizeof api_version);
  if (answer_size != nullptr) *answer_size = sizeof api_version;
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                              const cl_icd_dispatch** own_table) {
  constexpr std::size_t entries_needed = offsetof(cl_icd_dispatch, clEnqueueSVMUnmap) / sizeof(void*) + 1;
  // Standing twice in one chain would make a loop.
  const cl_icd_dispatch* none = nullptr;
  if (entries < entries_needed || !headroom::spool::next_layer().compare_exchange_strong(none, target)) {
    return CL_INVALID_VALUE;
  }
  static cl_icd_dispatch table{};
  *own_entries = std::min<cl_uint>(entries, sizeof table / sizeof(void*));
  std::memcpy(&table, target, *own_entries * sizeof(void*));
#define HEADROOM_INSTALL(name) table.name = &::name;
  HEADROOM_HOOKED_FUNCTIONS(HEADROOM_INSTALL)
#undef HEADROOM_INSTALL
  *own_table = &table;
  return CL_SUCCESS;
}

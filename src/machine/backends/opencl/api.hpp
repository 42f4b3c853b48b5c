#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>

#include "machine/system/shared_library.hpp"

namespace headroom::opencl {

/// The OpenCL 1.2 calls that we use, from the loader that is opened at run time.
struct Api {
  SharedLibrary library{{"libOpenCL.so.1", "libOpenCL.so"}};

// NOLINTNEXTLINE(bugprone-macro-parentheses): name is a declarator.
#define HEADROOM_CL_CALL(name) decltype(&::cl##name) name = library.find<decltype(::cl##name)>("cl" #name)
  HEADROOM_CL_CALL(BuildProgram);
  HEADROOM_CL_CALL(CreateBuffer);
  HEADROOM_CL_CALL(CreateCommandQueue);
  HEADROOM_CL_CALL(CreateContext);
  HEADROOM_CL_CALL(CreateKernel);
  HEADROOM_CL_CALL(CreateProgramWithSource);
  HEADROOM_CL_CALL(CreateSubBuffer);
  HEADROOM_CL_CALL(EnqueueCopyBuffer);
  HEADROOM_CL_CALL(EnqueueFillBuffer);
  HEADROOM_CL_CALL(EnqueueMapBuffer);
  HEADROOM_CL_CALL(EnqueueMarkerWithWaitList);
  HEADROOM_CL_CALL(EnqueueNDRangeKernel);
  HEADROOM_CL_CALL(EnqueueReadBuffer);
  HEADROOM_CL_CALL(EnqueueUnmapMemObject);
  HEADROOM_CL_CALL(EnqueueWriteBuffer);
  HEADROOM_CL_CALL(Finish);
  HEADROOM_CL_CALL(Flush);
  HEADROOM_CL_CALL(GetCommandQueueInfo);
  HEADROOM_CL_CALL(GetDeviceIDs);
  HEADROOM_CL_CALL(GetDeviceInfo);
  HEADROOM_CL_CALL(GetEventInfo);
  HEADROOM_CL_CALL(GetEventProfilingInfo);
  HEADROOM_CL_CALL(GetKernelArgInfo);
  HEADROOM_CL_CALL(GetKernelInfo);
  HEADROOM_CL_CALL(GetKernelWorkGroupInfo);
  HEADROOM_CL_CALL(GetMemObjectInfo);
  HEADROOM_CL_CALL(GetPlatformIDs);
  HEADROOM_CL_CALL(GetProgramBuildInfo);
  HEADROOM_CL_CALL(GetProgramInfo);
  HEADROOM_CL_CALL(ReleaseCommandQueue);
  HEADROOM_CL_CALL(ReleaseContext);
  HEADROOM_CL_CALL(ReleaseEvent);
  HEADROOM_CL_CALL(ReleaseKernel);
  HEADROOM_CL_CALL(ReleaseMemObject);
  HEADROOM_CL_CALL(ReleaseProgram);
  HEADROOM_CL_CALL(SetEventCallback);
  HEADROOM_CL_CALL(SetKernelArg);
#undef HEADROOM_CL_CALL
};

/// Throws a DeviceError if there is no loader.
const Api& cl();

/// Throws a DeviceError that says what was being done.
void check(cl_int status, const char* action);

struct Release {
  void operator()(cl_command_queue queue) const { cl().ReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { cl().ReleaseContext(context); }
  void operator()(cl_event event) const { cl().ReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { cl().ReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { cl().ReleaseMemObject(memory); }
  void operator()(cl_program program) const { cl().ReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a `clCreate...` function, whose last argument takes its status.
template <class Function, class... Arguments>
auto create(const char* action, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto handle = function(arguments..., &status);
  check(status, action);
  return Owned<decltype(handle)>(handle);
}

/// Zero if the driver does not know it.
template <class Value>
Value device_value(cl_device_id device, cl_device_info which) {
  Value value{};
  cl().GetDeviceInfo(device, which, sizeof(Value), &value, nullptr);
  return value;
}

template <class Value>
Value queue_value(cl_command_queue queue, cl_command_queue_info which) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  check(cl().GetCommandQueueInfo(queue, which, sizeof(Value), &value, nullptr), "describe a queue");
  return value;
}

std::string device_text(cl_device_id device, cl_device_info which);

}  // namespace headroom::opencl

// OpenCL's functions that create, query and wait, as the program sees them under the collector.
#include <cstring>
#include <functional>

#include "machine/collectors/injected/opencl/recorder.hpp"

using namespace headroom;
using namespace headroom::spool;

namespace {

/// Records a call from its construction to the end of its scope.
class TimedCall {
 public:
  TimedCall(CallKind kind, const char* name, std::uint32_t source = 0)
      : kind_(kind), name_(name), source_(source) {}
  TimedCall(const TimedCall&) = delete;
  TimedCall& operator=(const TimedCall&) = delete;
  ~TimedCall() {
    if (!recorder_.writer().in_window(start_)) return;
    Record call = recorder_.call_record(kind_, name_, start_);
    call.extra = source_;
    recorder_.writer().write(call);
  }

 private:
  Recorder& recorder_ = Recorder::instance();
  CallKind kind_;
  const char* name_;
  std::uint32_t source_;
  Nanos start_ = now();
};

template <class Wait>
cl_int timed_wait(const char* name, Wait wait) {
  WaitMeter meter;
  meter.begin();
  const cl_int status = (TimedCall(CallKind::wait, name), wait());
  meter.end(Recorder::instance().writer());
  Recorder::instance().collect_finished();
  return status;
}

cl_context note_context(cl_context context) {
  const Nanos time = now();
  if (context != nullptr) {
    Recorder::instance().writer().write(timed_record(Kind::span, SpanKind::context, time, time, thread_id()));
  }
  return context;
}

cl_mem note_memory(cl_mem memory) {
  if (memory != nullptr)
    Recorder::instance().with_arguments([&](KernelArguments& arguments) { arguments.add_memory(memory); });
  return memory;
}

/// Reusing a buffer would not save the copy that this flag makes.
CallKind creation_kind(cl_mem_flags flags) {
  return (flags & CL_MEM_COPY_HOST_PTR) != 0 ? CallKind::other : CallKind::allocate;
}

/// Tells a second build of the same source, options and devices from a first. 0 for a binary.
std::uint32_t build_hash(cl_program program, cl_uint count, const cl_device_id* devices,
                         const char* options) {
  std::string built = source_of(program);
  if (built.empty()) return 0;
  if (options != nullptr) built += options;
  cl_device_id only_device = nullptr;
  if (devices == nullptr)
    driver().clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(void*), &only_device, nullptr);
  built += std::to_string(
      reinterpret_cast<std::uintptr_t>(devices != nullptr && count > 0 ? *devices : only_device));
  return static_cast<std::uint32_t>(std::hash<std::string>()(built)) | 1U;
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  const TimedCall call(CallKind::start_up, __func__);
  return note_context(driver().clCreateContext(properties, count, devices, notify, data, status));
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*),
                                   void* data, cl_int* status) {
  const TimedCall call(CallKind::start_up, __func__);
  return note_context(driver().clCreateContextFromType(properties, type, notify, data, status));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  const TimedCall call(CallKind::other, __func__);
  cl_command_queue queue =
      driver().clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
  if (queue != nullptr)
    Recorder::instance().add_queue(queue, device, {(properties & CL_QUEUE_PROFILING_ENABLE) != 0, {}});
  return queue;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* properties, cl_int* status) {
  const TimedCall call(CallKind::other, __func__);
  QueueRequest request;
  std::vector<cl_queue_properties> profiled = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
  for (const cl_queue_properties* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
    request.properties.insert(request.properties.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      request.profiling = (pair[1] & CL_QUEUE_PROFILING_ENABLE) != 0;
      profiled[1] |= pair[1];
    } else {
      profiled.insert(profiled.end(), pair, pair + 2);
    }
  }
  if (properties != nullptr) request.properties.push_back(0);
  profiled.push_back(0);
  cl_command_queue queue = driver().clCreateCommandQueueWithProperties(
      context, device, request.profiling ? properties : profiled.data(), status);
  if (queue != nullptr) Recorder::instance().add_queue(queue, device, std::move(request));
  return queue;
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  Recorder::instance().collect_finished();
  return driver().clReleaseCommandQueue(queue);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info question, size_t size,
                             void* answer, size_t* answer_size) {
  constexpr cl_command_queue_info properties_array = 0x1098;  // From OpenCL 3.0.
  const std::optional<QueueRequest> request = Recorder::instance().hidden_request(queue);
  if (request && question == properties_array) {
    const cl_int known = driver().clGetCommandQueueInfo(queue, question, 0, nullptr, answer_size);
    if (known != CL_SUCCESS) return known;
    const size_t needed = request->properties.size() * sizeof(cl_queue_properties);
    if (answer != nullptr && size < needed) return CL_INVALID_VALUE;
    if (answer != nullptr && needed > 0) std::memcpy(answer, request->properties.data(), needed);
    if (answer_size != nullptr) *answer_size = needed;
    return CL_SUCCESS;
  }
  const cl_int status = driver().clGetCommandQueueInfo(queue, question, size, answer, answer_size);
  if (request && status == CL_SUCCESS && question == CL_QUEUE_PROPERTIES && answer != nullptr) {
    *static_cast<cl_command_queue_properties*>(answer) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
  return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info question, size_t size, void* answer,
                               size_t* answer_size) {
  cl_command_queue queue = nullptr;
  driver().clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr);
  if (Recorder::instance().hidden_request(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return driver().clGetEventProfilingInfo(event, question, size, answer, answer_size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  const TimedCall call(CallKind::build, __func__, build_hash(program, count, devices, options));
  return driver().clBuildProgram(program, count, devices, options, notify, data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  const TimedCall call(creation_kind(flags), __func__);
  return note_memory(driver().clCreateBuffer(context, flags, size, host, status));
}

cl_mem clCreateSubBuffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type, const void* part,
                         cl_int* status) {
  return note_memory(driver().clCreateSubBuffer(whole, flags, type, part, status));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  return note_memory(driver().clCreateImage(context, flags, format, shape, host, status));
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row, void* host, cl_int* status) {
  return note_memory(driver().clCreateImage2D(context, flags, format, width, height, row, host, status));
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row, size_t slice, void* host, cl_int* status) {
  return note_memory(
      driver().clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, status));
}

#ifdef CL_VERSION_3_0
cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  const TimedCall call(creation_kind(flags), __func__);
  return note_memory(driver().clCreateBufferWithProperties(context, properties, flags, size, host, status));
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* shape, void* host, cl_int* status) {
  return note_memory(
      driver().clCreateImageWithProperties(context, properties, flags, format, shape, host, status));
}
#endif

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const cl_int status = driver().clSetKernelArg(kernel, index, size, value);
  if (status != CL_SUCCESS) return status;
  Recorder::instance().with_arguments(
      [&](KernelArguments& arguments) { arguments.set_value(kernel, index, size, value); });
  return status;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void* address) {
  const cl_int status = driver().clSetKernelArgSVMPointer(kernel, index, address);
  if (status != CL_SUCCESS) return status;
  Recorder::instance().with_arguments(
      [&](KernelArguments& arguments) { arguments.set_unbounded(kernel, index); });
  return status;
}

cl_int clReleaseMemObject(cl_mem buffer) {
  const TimedCall call(CallKind::release, __func__);
  return driver().clReleaseMemObject(buffer);
}

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const TimedCall call(CallKind::allocate, __func__);
  return driver().clSVMAlloc(context, flags, size, alignment);
}

void clSVMFree(cl_context context, void* address) {
  const TimedCall call(CallKind::release, __func__);
  driver().clSVMFree(context, address);
}

cl_int clFinish(cl_command_queue queue) {
  return timed_wait(__func__, [&] { return driver().clFinish(queue); });
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return timed_wait(__func__, [&] { return driver().clWaitForEvents(count, events); });
}

// OpenCL's functions that queue a command, as the program sees them under the collector.
#include <cstring>

#include "machine/collectors/injected/opencl/command.hpp"

using namespace headroom;
using namespace headroom::spool;

namespace {

template <class Enqueue>
cl_int record_marker(cl_command_queue queue, CommandEvents events, Enqueue enqueue) {
  const WaitList awaited(events);
  const cl_int status = enqueue();
  Recorder& recorder = Recorder::instance();
  if (status == CL_SUCCESS && recorder.writer().in_window(now())) recorder.add_marker(queue, events);
  return status;
}

/// Without a group size the driver chooses one, and each work item may be a group of its own.
Command launch(cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
               const size_t* local) {
  thread_local std::array<char, 1024> name;
  if (driver().clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr) !=
      CL_SUCCESS) {
    std::strcpy(name.data(), "kernel");
  }
  Command command{WorkKind::kernel, global != nullptr ? 1U : 0U, nullptr, name.data(),
                  local != nullptr ? 1U : 0U};
  if (local != nullptr) command.range.group = {1, 1, 1};
  for (cl_uint axis = 0; global != nullptr && axis < dimensions; ++axis) {
    const size_t group = local != nullptr && local[axis] > 0 ? local[axis] : 1;
    command.amount *= (global[axis] + group - 1) / group;
    command.block *= group;
    if (axis >= command.range.items.size()) continue;
    command.range.offset[axis] = offset != nullptr ? offset[axis] : 0;
    command.range.items[axis] = std::max<size_t>(1, global[axis]);
    command.range.group[axis] = local != nullptr ? group : 0;
  }
  command.kernel = kernel;
  return command;
}

}  // namespace

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* after,
                                   cl_event* event) {
  return record_marker(queue, {waits, after, event},
                       [&] { return driver().clEnqueueMarkerWithWaitList(queue, waits, after, event); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* after,
                                    cl_event* event) {
  return record_marker(queue, {waits, after, event},
                       [&] { return driver().clEnqueueBarrierWithWaitList(queue, waits, after, event); });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  return record_marker(queue, {0, nullptr, event}, [&] { return driver().clEnqueueMarker(queue, event); });
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint waits, const cl_event* after) {
  return record_marker(queue, {waits, after, nullptr},
                       [&] { return driver().clEnqueueWaitForEvents(queue, waits, after); });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint waits, const cl_event* after,
                     cl_event* event) {
  const size_t one = 1;
  return record(
      __func__, queue, CL_FALSE, {waits, after, event},
      [&](cl_event* ours) { return driver().clEnqueueTask(queue, kernel, waits, after, ours); },
      [&] { return launch(kernel, 1, nullptr, &one, &one); });
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint waits, const cl_event* after, cl_event* event,
                         cl_int* status) {
  const auto map = [&](cl_event* ours, cl_int* result) {
    return driver().clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, after, ours,
                                       result);
  };
  return record_map(__func__, queue, blocking, {waits, after, event}, status, map, [&] { return size; });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint waits,
                               const cl_event* after, cl_event* event) {
  Recorder::instance().remove_mapping(mapped);
  return record(
      __func__, queue, CL_FALSE, {waits, after, event},
      [&](cl_event* ours) {
        return driver().clEnqueueUnmapMemObject(queue, buffer, mapped, waits, after, ours);
      },
      [] { return unjudged("unmap"); });
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local, cl_uint waits,
                              const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, after,
                                           ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue,
                [&] { return launch(kernel, dimensions, offset, global, local); });
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint waits, const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, waits, after, ours);
  };
  return record(__func__, queue, blocking, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::d2h, size, host); });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* host, cl_uint waits, const cl_event* after,
                            cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, waits, after, ours);
  };
  return record(__func__, queue, blocking, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::h2d, size, host); });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint waits, const cl_event* after,
                           cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, waits, after, ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::d2d, size); });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint waits, const cl_event* after,
                           cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, waits, after,
                                        ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::memset, size); });
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row, size_t slice,
                               size_t host_row, size_t host_slice, void* host, cl_uint waits,
                               const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin, region, row, slice,
                                            host_row, host_slice, host, waits, after, ours);
  };
  return record(__func__, queue, blocking, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::d2h, volume(region), host); });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row, size_t slice,
                                size_t host_row, size_t host_slice, const void* host, cl_uint waits,
                                const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin, region, row, slice,
                                             host_row, host_slice, host, waits, after, ours);
  };
  return record(__func__, queue, blocking, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::h2d, volume(region), host); });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_row,
                               size_t from_slice, size_t to_row, size_t to_slice, cl_uint waits,
                               const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region, from_row,
                                            from_slice, to_row, to_slice, waits, after, ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::d2d, volume(region)); });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem* buffers,
                                  cl_mem_migration_flags flags, cl_uint waits, const cl_event* after,
                                  cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueMigrateMemObjects(queue, count, buffers, flags, waits, after, ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue,
                [&] { return unjudged("migrate"); });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                          cl_uint waits, const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueSVMMemcpy(queue, blocking, to, from, size, waits, after, ours);
  };
  return record(__func__, queue, blocking, {waits, after, event}, enqueue,
                [&] { return unjudged("SVM copy", size); });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* address, const void* pattern, size_t pattern_size,
                           size_t size, cl_uint waits, const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueSVMMemFill(queue, address, pattern, pattern_size, size, waits, after, ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue,
                [&] { return transfer(WorkKind::memset, size); });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* address,
                       size_t size, cl_uint waits, const cl_event* after, cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueSVMMap(queue, blocking, flags, address, size, waits, after, ours);
  };
  return record(__func__, queue, blocking, {waits, after, event}, enqueue,
                [&] { return unjudged("map", size); });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* address, cl_uint waits, const cl_event* after,
                         cl_event* event) {
  const auto enqueue = [&](cl_event* ours) {
    return driver().clEnqueueSVMUnmap(queue, address, waits, after, ours);
  };
  return record(__func__, queue, CL_FALSE, {waits, after, event}, enqueue, [&] { return unjudged("unmap"); });
}

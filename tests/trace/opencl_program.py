"""A program to trace. It opens OpenCL at run time, as plug-ins and language bindings do."""

import ctypes
import os
import select
import shutil
import sys
import threading
import time
from ctypes import byref, c_size_t, c_uint64, c_void_p

QUEUE_PROPERTIES, PROPERTIES_ARRAY, PROFILING, COMMAND_END = 0x1093, 0x1098, 2, 0x1283
cl = ctypes.CDLL("libOpenCL.so.1")


def create(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))


platform, device = c_void_p(), c_void_p()
assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
assert cl.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(device), None) == 0
context = create(cl.clCreateContext, None, 1, byref(device), None, None)
buffer = create(cl.clCreateBuffer, context, c_uint64(1), c_size_t(4096), None)


def new_queue():
    return create(cl.clCreateCommandQueue, context, device, c_uint64(0))


def write(queue, size, event=None):
    data = ctypes.create_string_buffer(size)
    return cl.clEnqueueWriteBuffer(queue, buffer, 1, c_size_t(0), c_size_t(size), data, 0, None, event)


def writes(count=5, size=1024):
    queue = new_queue()
    for _ in range(count):
        assert write(queue, size) == 0


def threads():
    workers = [threading.Thread(target=writes, args=(50,)) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def crash():
    writes()
    os.abort()


def until_stopped():
    writes()
    print("ready", flush=True)
    time.sleep(60)


def two_phases():
    """Writes 1 KiB pieces at once, and 2 KiB pieces when its input ends."""
    writes()
    print("ready", flush=True)
    sys.stdin.read()
    writes(7, 2048)


def waits():
    """Each write has a size of its own, by which a test can tell what waited for what."""
    first, second, third, idle = (new_queue() for _ in range(4))
    data = ctypes.create_string_buffer(4096)

    def put(queue, size, after=None, event=None):
        target = create(cl.clCreateBuffer, context, c_uint64(1), c_size_t(size), None)
        piece = c_size_t(0), c_size_t(size), data
        assert cl.clEnqueueWriteBuffer(queue, target, 0, *piece, 1 if after else 0, after, event) == 0
        assert cl.clFlush(queue) == 0

    written, followed, marked, passed_on = (byref(c_void_p()) for _ in range(4))
    put(first, 100, event=written)
    put(first, 101)
    put(second, 200, after=written, event=followed)
    put(third, 300, after=followed)
    assert cl.clEnqueueMarkerWithWaitList(first, 0, None, marked) == 0
    assert cl.clEnqueueBarrierWithWaitList(idle, 1, marked, passed_on) == 0
    assert cl.clFlush(first) == cl.clFlush(idle) == 0
    put(second, 201, after=passed_on)
    gate = create(cl.clCreateUserEvent, context)
    put(third, 301, after=byref(gate))
    assert cl.clSetUserEventStatus(gate, 0) == 0
    for queue in first, second, third:
        assert cl.clFinish(queue) == 0


def kernels():
    """Launches kernels over buffers of 1, 2 and 4 MiB, of which the last is read-only."""
    source = b"""
        kernel void by_const(global const int* a, global int* b, long n) { b[0] = a[0] + n; }
        kernel void by_flag(global int* a, global int* b, long n) { b[0] = a[0] + n; }
        kernel void twice(global const int* a, global int* b, long n) { b[0] = a[0] + n; }
        kernel void varying(global const int* a, global int* b, long n) { b[0] = a[0] + n; }"""
    program = create(cl.clCreateProgramWithSource, context, 1, byref(ctypes.c_char_p(source)), None)
    assert cl.clBuildProgram(program, 0, None, b"-cl-kernel-arg-info", None, None) == 0
    one = create(cl.clCreateBuffer, context, c_uint64(1), c_size_t(1 << 20), None)
    two = create(cl.clCreateBufferWithProperties, context, None, c_uint64(1), c_size_t(2 << 20), None)
    four = create(cl.clCreateBuffer, context, c_uint64(4), c_size_t(4 << 20), None)
    queue = new_queue()
    for name, *buffers in [
        (b"by_const", one, two),
        (b"by_flag", four, one),
        (b"twice", two, two),
        (b"varying", one, two),
        (b"varying", four, two),
    ]:
        kernel = create(cl.clCreateKernel, program, name)
        for index, argument in enumerate([*buffers, c_uint64(1 << 25)]):
            assert cl.clSetKernelArg(kernel, index, c_size_t(8), byref(argument)) == 0
        items = byref(c_size_t(1))
        assert cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, items, items, 0, None, None) == 0
    assert cl.clFinish(queue) == 0


def streams():
    """Passes over arrays of 4 Mi floats in several ways. The last two cannot be counted from a sample."""
    source = b"""
        #define ARGUMENTS global float* a, global float* b, global int* at, local float* sums, int n, int part
        #define i get_global_id(0)
        kernel void copy(ARGUMENTS) { b[i] = a[i]; }
        kernel void update(ARGUMENTS) { a[i] += SCALE * b[i]; }
        kernel void total(ARGUMENTS) {
          float sum = 0;
          for (size_t k = i; k < n; k += get_global_size(0)) sum += a[k];
          sums[get_local_id(0)] = sum;
          barrier(CLK_LOCAL_MEM_FENCE);
          if (get_local_id(0) == 0) b[get_group_id(0)] = sums[0] + sums[15];
        }
        kernel void gather(ARGUMENTS) { b[i] = a[at[i]]; }
        kernel void shrinking(ARGUMENTS) { if (i < part) b[i] = a[i]; }"""
    program = create(cl.clCreateProgramWithSource, context, 1, byref(ctypes.c_char_p(source)), None)
    assert cl.clBuildProgram(program, 0, None, b"-DSCALE=0.5f", None, None) == 0
    n, queue = 4 << 20, new_queue()
    zeros = ctypes.create_string_buffer(4 * n)
    buffers = [create(cl.clCreateBuffer, context, c_uint64(33), c_size_t(4 * n), zeros) for _ in range(3)]
    for name in b"copy", b"update", b"total", b"gather", b"shrinking":
        kernel = create(cl.clCreateKernel, program, name)
        items, group = (32, byref(c_size_t(16))) if name == b"total" else (n, None)
        for step in range(1, 5):
            numbers = ctypes.c_int(n), ctypes.c_int(n // step)
            for index, value in enumerate([*buffers, None, *numbers]):
                size, given = (64, None) if value is None else (ctypes.sizeof(value), byref(value))
                assert cl.clSetKernelArg(kernel, index, c_size_t(size), given) == 0
            whole = byref(c_size_t(items))
            assert cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, whole, group, 0, None, None) == 0
    assert cl.clFinish(queue) == 0


def images():
    """Fills, copies and maps an image of 16 x 16 pixels of 4 bytes."""
    rgba_bytes = (ctypes.c_uint * 2)(0x10B5, 0x10DA)
    side = c_size_t(16)
    image = create(cl.clCreateImage2D, context, c_uint64(1), rgba_bytes, side, side, c_size_t(0), None)
    whole = (c_size_t * 3)(), (c_size_t * 3)(16, 16, 1)
    queue, start, no_events = new_queue(), c_size_t(0), (0, None, None)
    assert cl.clEnqueueFillImage(queue, image, (ctypes.c_uint * 4)(), *whole, *no_events) == 0
    assert cl.clEnqueueCopyImageToBuffer(queue, image, buffer, *whole, start, *no_events) == 0
    assert cl.clEnqueueCopyBufferToImage(queue, buffer, image, start, *whole, *no_events) == 0
    row = byref(c_size_t())
    assert create(cl.clEnqueueMapImage, queue, image, 1, c_uint64(1), *whole, row, None, *no_events)


def while_tmpdir_is_emptied():
    """Makes more records than fit in the part of the spool that is mapped at first."""
    writes()
    shutil.rmtree(os.environ["TMPDIR"])
    writes(9000)


def loop_until_told():
    """Repeats a step of two writes until its input ends, and then exits with 3."""
    print("ready", flush=True)
    queue = new_queue()
    while not select.select([sys.stdin], [], [], 0.002)[0]:
        assert write(queue, 1024) == 0 and write(queue, 512) == 0
    sys.exit(3)


def observe():
    """Prints all that a program could notice of its queues' profiling."""
    lists = [None, (c_uint64 * 3)(QUEUE_PROPERTIES, 0, 0), (c_uint64 * 3)(QUEUE_PROPERTIES, PROFILING, 0)]
    queues = [create(cl.clCreateCommandQueueWithProperties, context, device, asked) for asked in lists]
    for queue in [new_queue(), *queues]:
        for question in QUEUE_PROPERTIES, PROPERTIES_ARRAY:
            answer, size = (c_uint64 * 8)(), c_size_t()
            status = cl.clGetCommandQueueInfo(queue, question, c_size_t(64), answer, byref(size))
            print(status, list(answer)[: size.value // 8])
        event, end = c_void_p(), c_uint64()
        print(write(queue, 1024, byref(event)), write(queue, 8192))
        print(
            cl.clGetEventProfilingInfo(event, COMMAND_END, c_size_t(8), byref(end), None),
            cl.clReleaseEvent(event),
        )


globals()[sys.argv[1]]()

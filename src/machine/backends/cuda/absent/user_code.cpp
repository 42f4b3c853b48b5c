#include "machine/backends/borrowed_queue.hpp"
#include "machine/backends/user_kernel.hpp"

namespace headroom {
namespace {

constexpr const char* no_toolkit = "this Headroom was built without a CUDA toolkit";

}  // namespace

std::unique_ptr<UserProgram> compile_cuda_program(Queue& /*queue*/, const UserSource& /*source*/) {
  throw DeviceError(no_toolkit);
}

BorrowedQueue borrow_cuda_stream(void* /*stream*/) { throw DeviceError(no_toolkit); }

}  // namespace headroom

#include "machine/backends/cuda/memory.hpp"

#include "machine/backends/cuda/runtime.hpp"
#include "machine/backends/managed_limit.hpp"
#include "machine/backends/pageable_buffer.hpp"
#include "machine/system/resources.hpp"

namespace headroom::cuda {
namespace {

class RuntimeBuffer : public Buffer {
 public:
  RuntimeBuffer(void* host, void* device, std::function<void()> release)
      : host_(host), device_(device), release_(std::move(release)) {}
  ~RuntimeBuffer() override { release_(); }

  void* host_pointer() override { return host_; }
  void* native() override { return device_; }

 private:
  void* host_;
  void* device_;
  std::function<void()> release_;
};

std::unique_ptr<Buffer> device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate device memory");
  return std::make_unique<RuntimeBuffer>(nullptr, memory, [memory] { cudaFree(memory); });
}

std::unique_ptr<Buffer> pinned_memory(std::size_t bytes, unsigned flags) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, flags), "allocate pinned memory");
  Owned<void*, cudaFreeHost> owner(memory);
  void* mapped = nullptr;
  if (flags == cudaHostAllocMapped) check(cudaHostGetDevicePointer(&mapped, memory, 0), "map host memory");
  return std::make_unique<RuntimeBuffer>(owner.release(), mapped, [memory] { cudaFreeHost(memory); });
}

std::unique_ptr<Buffer> registered_memory(const Allocation& request) {
  const auto pages = std::make_shared<PageableBuffer>(request);
  check(cudaHostRegister(pages->host_pointer(), request.bytes, cudaHostRegisterDefault),
        "register host memory");
  return std::make_unique<RuntimeBuffer>(pages->host_pointer(), nullptr,
                                         [pages] { cudaHostUnregister(pages->host_pointer()); });
}

}  // namespace

std::unique_ptr<Buffer> Allocator::allocate(const Allocation& request) {
  const auto require = [&](cudaDeviceAttr feature) {
    if (attribute(feature, device_) == 0)
      throw Unsupported(fmt::format("the device has no {} memory", name_of(request.kind)));
  };
  switch (request.kind) {
    case MemoryKind::pageable:
      return std::make_unique<PageableBuffer>(request);
    case MemoryKind::pinned:
      return pinned_memory(request.bytes, cudaHostAllocDefault);
    case MemoryKind::write_combined:
      return pinned_memory(request.bytes, cudaHostAllocWriteCombined);
    case MemoryKind::zero_copy:
      require(cudaDevAttrCanMapHostMemory);
      return pinned_memory(request.bytes, cudaHostAllocMapped);
    case MemoryKind::registered:
      require(cudaDevAttrHostRegisterSupported);
      return registered_memory(request);
    case MemoryKind::managed:
      require(cudaDevAttrManagedMemory);
      return managed(request.bytes);
    case MemoryKind::device:
      break;
  }
  return device_memory(request.bytes);
}

std::unique_ptr<Buffer> Allocator::managed(std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the free memory");
  const auto of_system =
      attribute(cudaDevAttrIntegrated, device_) != 0 ? std::optional(available_memory()) : std::nullopt;
  const Bytes own(static_cast<double>(free));
  const Bytes limit = managed_limit(own, Bytes(static_cast<double>(total)), of_system);
  if (Bytes(static_cast<double>(managed_in_use_ + bytes)) > limit) {
    throw Unsupported(fmt::format("with {} of the device's memory free, managed memory is limited to {}",
                                  binary_text(of_system.value_or(own)), binary_text(limit)));
  }
  void* memory = nullptr;
  check(cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal), "allocate managed memory");
  managed_in_use_ += bytes;
  return std::make_unique<RuntimeBuffer>(memory, memory, [this, memory, bytes] {
    cudaFree(memory);
    managed_in_use_ -= bytes;
  });
}

}  // namespace headroom::cuda

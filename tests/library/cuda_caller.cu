// The library as a CUDA program uses it, beside that program's own runtime.
#include <cstdlib>
#include <headroom/headroom.hpp>
#include <iostream>

namespace {

__global__ void add(const float* a, const float* b, float* c, int n, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int place = static_cast<int>(1LL * i * stride % n);
  if (i < n) c[place] = a[place] + b[place];
}

__global__ void add_vectors(const float4* a, const float4* b, float4* c) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 x = a[i];
  const float4 y = b[i];
  c[i] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

bool holds(bool condition, const char* claim) {
  std::cout << (condition ? "ok: " : "FAILED: ") << claim << "\n\n";
  return condition;
}

/// compute-sanitizer slows every kernel, so under it no verdict can be foreseen.
bool judged_so(bool condition, const char* claim) {
  return std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") != nullptr || holds(condition, claim);
}

}  // namespace

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 77;
  cudaSetDevice(devices - 1);
  cudaSetDeviceFlags(cudaDeviceScheduleYield);
  constexpr int n = 1 << 26;
  float* a = nullptr;
  if (cudaMalloc(&a, sizeof(float) * 3 * n) != cudaSuccess) return 77;
  cudaMemset(a, 0x3C, sizeof(float) * 3 * n);
  float* b = a + n;
  float* c = b + n;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  std::cout << headroom::peak() << "\n\n";

  const auto judged = [&](cudaStream_t on, int count, const std::function<void()>& launch) {
    const headroom::Verdict verdict =
        headroom::time_on_cuda(on, {headroom::Op::add, headroom::Bytes(4.0 * count)}, launch);
    std::cout << verdict;
    return verdict;
  };
  const auto vectors = [](float* data) { return reinterpret_cast<float4*>(data); };
  const auto good = judged(
      stream, n, [&] { add_vectors<<<n / 1024, 256, 0, stream>>>(vectors(a), vectors(b), vectors(c)); });
  bool passed = judged_so(reaches(good, 0.8), "a coalesced add reaches 80% of the ceiling");
  const auto strided = judged(stream, n, [&] { add<<<n / 256, 256, 0, stream>>>(a, b, c, n, 33); });
  passed &= judged_so(strided.outcome == headroom::Outcome::headroom, "a strided one has headroom");
  const auto small =
      judged(nullptr, 8192, [&] { add_vectors<<<8, 256>>>(vectors(a), vectors(b), vectors(c)); });
  passed &= judged_so(small.outcome == headroom::Outcome::latency_bound, "a small one is latency-bound");

  int device = -1;
  unsigned flags = 0;
  cudaGetDevice(&device);
  cudaGetDeviceFlags(&flags);
  passed &= holds(device == devices - 1 && (flags & cudaDeviceScheduleMask) == cudaDeviceScheduleYield &&
                      cudaDeviceSynchronize() == cudaSuccess,
                  "the device and its flags are as they were");
  return passed ? 0 : 1;
}

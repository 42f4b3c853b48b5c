// A loop of a tuned copy, a transpose that does not coalesce, and a product by cuBLAS.
#include <cublas_v2.h>

#include <cstddef>

constexpr int side = 4096;

__global__ void copy_wide(float4* to, const float4* from) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  to[index] = from[index];
}

__global__ void transpose_naively(float* to, const float* from) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  to[column * side + blockIdx.y] = from[blockIdx.y * side + column];
}

int main() {
  constexpr std::size_t bytes = std::size_t{1} << 29;
  float* a = nullptr;
  float* b = nullptr;
  cublasHandle_t blas = nullptr;
  if (cudaMalloc(&a, bytes) != cudaSuccess || cudaMalloc(&b, bytes) != cudaSuccess ||
      cublasCreate(&blas) != 0)
    return 1;
  cudaMemset(a, 1, bytes);
  const float one = 1;
  const float zero = 0;
  for (int step = 0; step < 100; ++step) {
    copy_wide<<<bytes / sizeof(float4) / 256, 256>>>(reinterpret_cast<float4*>(b),
                                                     reinterpret_cast<float4*>(a));
    transpose_naively<<<dim3(side / 256, side), 256>>>(b, a);
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 2048, 1024, 4096, &one, a, 2048, a, 1024, &zero, b, 2048);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}

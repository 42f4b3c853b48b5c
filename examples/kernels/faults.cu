// Kernels with one textbook fault each, and two with none: headroom kernel examples/kernels/faults.cu

__device__ int element() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy_by_fours(const float4* in, float4* out, int n) {
  if (element() < n) out[element()] = in[element()];
}

__global__ void copy_by_bytes(const char* in, char* out, int n) {
  if (element() < n) out[element()] = in[element()];
}

__global__ void every_eighth(const float* in, float* out, int n) {
  if (element() < n) out[element()] = in[8 * element()];
}

__global__ void sum_on_one_address(const float* in, float* total, int n) {
  if (element() < n) atomicAdd(total, in[element()]);
}

__global__ void stray_double(const float* in, float* out, int n) {
  if (element() >= n) return;
  float x = in[element()];
  for (int step = 0; step < 32; ++step) x = x * 0.3 + 0.1;
  out[element()] = x;
}

__global__ void polynomial(const float* in, float* out, int n) {
  if (element() >= n) return;
  float x = in[element()];
  for (int step = 0; step < 512; ++step) x = x * 0.3f + 0.1f;
  out[element()] = x;
}

#include <cuda/atomic>

#include "block_sum.cuh"

// Adds 1 to the count of blocks that have arrived, and returns the count before that.
__device__ unsigned no_fence(unsigned* arrived) { return atomicAdd(arrived, 1); }

__device__ unsigned two_fences(unsigned* arrived) {
  __threadfence();  // release: my partial sum is ordered before my arrival
  unsigned before = atomicAdd(arrived, 1);
  __threadfence();  // acquire: the arrivals that I saw are ordered before my later loads
  return before;
}

__device__ unsigned release_only(unsigned* arrived) {
  __threadfence();
  return atomicAdd(arrived, 1);
}

__device__ unsigned device_scope(unsigned* arrived) {
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> count(*arrived);
  return count.fetch_add(1, cuda::memory_order_acq_rel);
}

__device__ unsigned block_scope(unsigned* arrived) {
  cuda::atomic_ref<unsigned, cuda::thread_scope_block> count(*arrived);
  return count.fetch_add(1, cuda::memory_order_acq_rel);
}

// `partials` has an element for each block. `*arrived` must be 0 before the first launch.
template <unsigned arrive(unsigned*), typename Partial>
__device__ void sum_last_block(const float* values, Partial* partials, unsigned* arrived,
                               float* total, int n) {
  __shared__ bool is_last;
  int first = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  float sum = 0;
  for (int i = first; i < n; i += threads) sum += values[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = sum;
    is_last = arrive(arrived) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;

  sum = 0;
  for (int b = threadIdx.x; b < gridDim.x; b += blockDim.x) sum += partials[b];
  sum = block_sum(sum);
  if (threadIdx.x == 0) {
    *total = sum;
    *arrived = 0;  // for the next launch
  }
}

// A kernel for each way to arrive.
extern "C" __global__ void with_no_fence(const float* values, float* partials,
                                         unsigned* arrived, float* total, int n) {
  sum_last_block<no_fence>(values, partials, arrived, total, n);
}

extern "C" __global__ void with_volatile(const float* values, volatile float* partials,
                                         unsigned* arrived, float* total, int n) {
  sum_last_block<no_fence>(values, partials, arrived, total, n);
}

extern "C" __global__ void with_two_fences(const float* values, float* partials,
                                           unsigned* arrived, float* total, int n) {
  sum_last_block<two_fences>(values, partials, arrived, total, n);
}

extern "C" __global__ void with_release_only(const float* values, volatile float* partials,
                                             unsigned* arrived, float* total, int n) {
  sum_last_block<release_only>(values, partials, arrived, total, n);
}

extern "C" __global__ void with_device_scope(const float* values, float* partials,
                                             unsigned* arrived, float* total, int n) {
  sum_last_block<device_scope>(values, partials, arrived, total, n);
}

extern "C" __global__ void with_block_scope(const float* values, float* partials,
                                            unsigned* arrived, float* total, int n) {
  sum_last_block<block_scope>(values, partials, arrived, total, n);
}

// Whole algorithms in which blocks hand results to each other. Each comes with all that it needs,
// and with one thing left out. Blocks have 64 threads, and `state` and `partial` start as zeros.
#include <cuda/atomic>

#define KERNEL(name) \
  extern "C" __global__ void name(const int* in, int* out, int* state, int* partial)
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
constexpr auto relaxed = cuda::memory_order_relaxed, acquire = cuda::memory_order_acquire,
               release = cuda::memory_order_release, acq_rel = cuda::memory_order_acq_rel;

__device__ int block_scan(int value) {
  __shared__ int first_warp;
  for (int gap = 1; gap < 32; gap *= 2) {
    int other = __shfl_up_sync(~0u, value, gap);
    if (threadIdx.x % 32 >= gap) value += other;
  }
  __syncthreads();
  if (threadIdx.x == 31) first_warp = value;
  __syncthreads();
  return threadIdx.x < 32 ? value : value + first_warp;
}

// The last block to count itself in adds up the sums of all.
template <class Count>
__device__ void sum(const int* in, int* out, int* partial, Count count) {
  __shared__ bool is_last;
  int total = block_scan(in[blockIdx.x * 64 + threadIdx.x]);
  if (threadIdx.x == 63) {
    partial[blockIdx.x] = total;
    is_last = count() == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  total = 0;
  for (int i = threadIdx.x; i < gridDim.x; i += 64) total += partial[i];
  total = block_scan(total);
  if (threadIdx.x == 63) *out = total;
}
#define SUM(name, ...) \
  KERNEL(name) { sum(in, out, partial, [=] { __VA_ARGS__; }); }
SUM(sum_acq_rel, return Flag(*state).fetch_add(1, acq_rel))
SUM(sum_seq_cst, return Flag(*state)++)
SUM(sum_fenced, __threadfence(); return atomicAdd(state, 1))
SUM(sum_between_fences, cuda::atomic_thread_fence(release, cuda::thread_scope_device);
    int ticket = Flag(*state).fetch_add(1, relaxed);
    cuda::atomic_thread_fence(acquire, cuda::thread_scope_device); return ticket)
__device__ int count_by_swaps(int* count) {
  int seen = 0;
  for (int guess = -1; guess != seen;) guess = seen, seen = atomicCAS(count, guess, guess + 1);
  if (seen == gridDim.x - 1) *count = 0;  // after the others' swaps, the failed ones too
  return seen;
}
SUM(sum_by_swaps, __threadfence(); int n = count_by_swaps(state); __threadfence(); return n)
SUM(racy_sum_by_swaps, __threadfence(); return count_by_swaps(state))
SUM(racy_sum_relaxed, return Flag(*state).fetch_add(1, relaxed))
SUM(racy_sum_no_acquire, return Flag(*state).fetch_add(1, release))
SUM(racy_sum_no_release, return Flag(*state).fetch_add(1, acquire))
SUM(racy_sum_no_fence, return atomicAdd(state, 1))
SUM(racy_sum_block_fence, __threadfence_block(); return atomicAdd(state, 1))

// A scan with decoupled look-back. A tile announces its own sum, and later the sum of all up to it.
enum Status { NOTHING, AGGREGATE, PREFIX };

template <cuda::memory_order store, cuda::memory_order load>
struct Ordered {
  int *status, *values;
  __device__ void announce(int tile, Status what, int value) {
    values[2 * tile + what - 1] = value;
    Flag(status[tile]).store(what, store);
  }
  __device__ int wait(int tile, int& value) {
    int what;
    while (!(what = Flag(status[tile]).load(load))) {
    }
    value = values[2 * tile + what - 1];
    return what;
  }
};

template <bool before_flag, bool after_flag>
struct Fenced {
  volatile int* status;
  int* values;
  __device__ void announce(int tile, Status what, int value) {
    values[2 * tile + what - 1] = value;
    if (before_flag) __threadfence();
    status[tile] = what;
  }
  __device__ int wait(int tile, int& value) {
    int what;
    while (!(what = status[tile])) {
    }
    if (after_flag) __threadfence();
    value = values[2 * tile + what - 1];
    return what;
  }
};

// The status and the value share a word, so they need no order.
struct Packed {
  int *words, *unused;
  __device__ void announce(int tile, Status what, int value) {
    Flag(words[tile]).store(value << 2 | what, relaxed);
  }
  __device__ int wait(int tile, int& value) {
    int word;
    while (!(word = Flag(words[tile]).load(relaxed))) {
    }
    value = word >> 2;
    return word & 3;
  }
};

template <class Tiles>
__device__ int look_back_by_thread(Tiles tiles, int tile) {
  int before = 0;
  for (int other = tile - 1, value; other >= 0 && threadIdx.x == 63; --other) {
    int what = tiles.wait(other, value);
    before += value;
    if (what == PREFIX) break;
  }
  return before;
}

template <class Tiles>
__device__ int look_back_by_warp(Tiles tiles, int tile) {
  int before = 0, lane = threadIdx.x % 32;
  for (unsigned found = 0; !found; tile -= 32) {
    int other = tile - 1 - lane, value = 0;
    found = __ballot_sync(~0u, other < 0 || tiles.wait(other, value) == PREFIX);
    if (found && lane >= __ffs(found)) value = 0;
    for (int gap = 16; gap; gap /= 2) value += __shfl_xor_sync(~0u, value, gap);
    before += value;
  }
  return before;
}

template <bool by_warp, class Tiles>
__device__ void scan(const int* in, int* out, int* next_tile, Tiles tiles) {
  __shared__ int tile, offset;
  if (threadIdx.x == 0) tile = atomicAdd(next_tile, 1);
  __syncthreads();
  int i = tile * 64 + threadIdx.x, value = block_scan(in[i]);
  if (threadIdx.x == 63) tiles.announce(tile, AGGREGATE, value);
  if (threadIdx.x >= 32) {
    int before = by_warp ? look_back_by_warp(tiles, tile) : look_back_by_thread(tiles, tile);
    if (threadIdx.x == 63) tiles.announce(tile, PREFIX, before + value), offset = before;
  }
  __syncthreads();
  out[i] = offset + value;
}
#define SCAN(name, by_warp, ...) \
  KERNEL(name) { scan<by_warp>(in, out, state, __VA_ARGS__{state + 1, partial}); }
SCAN(scan_by_thread, false, Ordered<release, acquire>)
SCAN(scan_by_warp, true, Ordered<release, acquire>)
SCAN(scan_fenced, false, Fenced<true, true>)
SCAN(scan_fenced_by_warp, true, Fenced<true, true>)
SCAN(scan_packed, true, Packed)
SCAN(racy_scan_no_release, false, Ordered<relaxed, acquire>)
SCAN(racy_scan_no_acquire, false, Ordered<release, relaxed>)
SCAN(racy_scan_by_warp_no_release, true, Ordered<relaxed, acquire>)
SCAN(racy_scan_by_warp_no_acquire, true, Ordered<release, relaxed>)
SCAN(racy_scan_no_fence_before, false, Fenced<false, true>)
SCAN(racy_scan_no_fence_after, false, Fenced<true, false>)

// Enough of CUDA C++ for the host's compiler to build a kernel and get its results right.
// This is no simulator: blocks run one after another, and so do the threads of a block.
// Only a kernel that waits for other threads gives each of them a stack (a fiber).
#pragma once
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <new>
#include <type_traits>
#include <utility>

// CUDA's own headers cost a fraction of a second, so only a file that asks for them gets them.
#ifdef CPU_WITH_CUDA_HEADERS
#include <cuda_runtime.h>
#define __DEVICE_LAUNCH_PARAMETERS_H__  // threadIdx and the rest are defined below
#endif
#ifdef CPU_WITH_HALF
#include <cuda_fp16.h>
#endif

// Some of these replace CUDA's own definitions.
#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __shared__ thread_local  // unlike static, this may follow extern
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(n)
#define __align__(n) __attribute__((aligned(n)))

#ifndef CPU_WITH_CUDA_HEADERS
#define CPU_VECTORS(name, T)                                                         \
  struct name##1 { T x; };                                                           \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                 \
  struct name##3 { T x, y, z; };                                                     \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };      \
  inline name##1 make_##name##1(T x) { return {x}; }                                 \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                         \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                 \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
CPU_VECTORS(char, signed char)
CPU_VECTORS(uchar, unsigned char)
CPU_VECTORS(short, short)
CPU_VECTORS(ushort, unsigned short)
CPU_VECTORS(int, int)
CPU_VECTORS(uint, unsigned)
CPU_VECTORS(long, long)
CPU_VECTORS(ulong, unsigned long)
CPU_VECTORS(longlong, long long)
CPU_VECTORS(ulonglong, unsigned long long)
CPU_VECTORS(float, float)
CPU_VECTORS(double, double)

struct dim3 : uint3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : uint3{x, y, z} {}
  constexpr dim3(uint3 size) : uint3(size) {}
};
#endif

static uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace cpu {

enum Status { kDone, kIllegalAddress, kDivideByZero, kDeadlock, kTrap };
enum State { kReady, kAtBarrier, kAtWarpOperation, kFinished };
constexpr size_t kStackBytes = 256 * 1024;

struct Fiber {
  ucontext_t context;
  uint3 index;
  State state;
  unsigned mask;     // the lanes that a warp operation waits for
  uint64_t offered;  // this thread's operand of a vote or a shuffle
  uint64_t seen[32];
  unsigned present;  // the lanes whose operands are in `seen`
};

static Fiber fibers[1024];
static unsigned current, barrier_votes, barrier_threads;
static ucontext_t scheduler;
static sigjmp_buf escape;
static void (*body)(void**);
static void** arguments;

inline Fiber& wait(State state, uint64_t offered, unsigned mask = 0) {
  Fiber& self = fibers[current];
  self.state = state, self.offered = offered, self.mask = mask;
  swapcontext(&self.context, &scheduler);
  return self;
}

// Wakes the lanes of each warp operation at which all of them have arrived.
inline bool release_warps(unsigned count) {
  bool released = false;
  for (unsigned t = 0; t < count; ++t) {
    if (fibers[t].state != kAtWarpOperation) continue;
    Fiber* warp = fibers + t / 32 * 32;
    unsigned present = 0, missing = 0;
    uint64_t seen[32] = {};
    for (unsigned lane = 0; lane < 32 && warp + lane < fibers + count; ++lane) {
      if (!(fibers[t].mask >> lane & 1) || warp[lane].state == kFinished) continue;
      bool here = warp[lane].state == kAtWarpOperation && warp[lane].mask == fibers[t].mask;
      (here ? present : missing) |= 1u << lane;
      seen[lane] = warp[lane].offered;
    }
    if (missing) continue;
    for (unsigned lane = 0; lane < 32; ++lane) {
      if (!(present >> lane & 1)) continue;
      memcpy(warp[lane].seen, seen, sizeof seen);
      warp[lane].present = present, warp[lane].state = kReady, released = true;
    }
  }
  return released;
}

inline void run_block_in_turns(unsigned count, char* stacks) {
  for (unsigned t = 0; t < count; ++t) {
    Fiber& fiber = fibers[t];
    fiber.index = {t % blockDim.x, t / blockDim.x % blockDim.y, t / blockDim.x / blockDim.y};
    fiber.state = kReady;
    fiber.context.uc_stack = {stacks + t * kStackBytes, 0, kStackBytes};
    fiber.context.uc_link = &scheduler;
    makecontext(&fiber.context, [] { body(arguments), fibers[current].state = kFinished; }, 0);
  }
  while (true) {
    for (current = 0; current < count; ++current) {
      if (fibers[current].state != kReady) continue;
      threadIdx = fibers[current].index;
      swapcontext(&scheduler, &fibers[current].context);
    }
    if (release_warps(count)) continue;
    barrier_votes = barrier_threads = 0;
    for (unsigned t = 0; t < count; ++t) {
      if (fibers[t].state == kAtWarpOperation) siglongjmp(escape, kDeadlock);
      if (fibers[t].state != kAtBarrier) continue;
      barrier_votes += fibers[t].offered != 0, ++barrier_threads, fibers[t].state = kReady;
    }
    if (!barrier_threads) return;
  }
}

template <class F>
void for_each(uint3& index, uint3 size, F f) {
  for (index.z = 0; index.z < size.z; ++index.z)
    for (index.y = 0; index.y < size.y; ++index.y)
      for (index.x = 0; index.x < size.x; ++index.x) f();
}

// A fault in a kernel ends the launch with a status, not the notebook.
template <void (*thread)(void**)>
int launch(const unsigned* shape, void** values, bool take_turns) {
  gridDim = {shape[0], shape[1], shape[2]}, blockDim = {shape[3], shape[4], shape[5]};
  body = thread, arguments = values;
  const unsigned count = blockDim.x * blockDim.y * blockDim.z;
  const size_t bytes = (take_turns ? count + 1 : 1) * kStackBytes;
  char* stacks = (char*)mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  stack_t handler_stack = {stacks + bytes - kStackBytes, 0, kStackBytes}, old_stack;
  sigaltstack(&handler_stack, &old_stack);
  const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  struct sigaction handler = {}, old[4];
  handler.sa_flags = SA_ONSTACK;
  handler.sa_handler = [](int s) { siglongjmp(escape, s == SIGFPE ? kDivideByZero : kIllegalAddress); };
  for (int i = 0; i < 4; ++i) sigaction(signals[i], &handler, &old[i]);

  const int status = sigsetjmp(escape, 1);
  if (status == kDone && take_turns) {
    for (unsigned t = 0; t < count; ++t) getcontext(&fibers[t].context);
    for_each(blockIdx, gridDim, [&] { run_block_in_turns(count, stacks); });
  } else if (status == kDone) {
    for_each(blockIdx, gridDim, [&] { for_each(threadIdx, blockDim, [&] { thread(values); }); });
  }

  for (int i = 0; i < 4; ++i) sigaction(signals[i], &old[i], nullptr);
  sigaltstack(&old_stack, nullptr);
  munmap(stacks, bytes);
  fflush(stdout);
  return status;
}

// The host's bytes need not be aligned for T, so they are copied to a place that is.
template <class T>
struct Argument {
  alignas(T) char bytes[sizeof(T)];
  explicit Argument(const void* from) { memcpy(bytes, from, sizeof bytes); }
  T& get() { return *reinterpret_cast<T*>(bytes); }
};

template <class... T, size_t... i>
void call(void (*kernel)(T...), void** values, std::index_sequence<i...>) {
  kernel(Argument<T>(values[i]).get()...);
}

template <class... T>
void call(void (*kernel)(T...), void** values) {
  call(kernel, values, std::index_sequence_for<T...>());
}

// `source(lane)` names the lane to read from.
template <class T, class F>
T shuffle(unsigned mask, T value, F source) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  Fiber& self = wait(kAtWarpOperation, bits, mask);
  const int from = source(int(current % 32));
  if (self.present >> from & 1) memcpy(&value, &self.seen[from], sizeof value);
  return value;
}

template <class To, class From>
To bits_as(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

}  // namespace cpu

#define CPU_EXPORT extern "C" __attribute__((visibility("default")))
#define CPU_KERNEL(name, ...)                                                   \
  static void name##_thread(void** values) { cpu::call(__VA_ARGS__, values); }  \
  CPU_EXPORT int name(const unsigned* shape, void** values, bool take_turns) {  \
    return cpu::launch<name##_thread>(shape, values, take_turns);               \
  }
#define CPU_VARIABLE(name, ...) \
  extern "C" { __attribute__((visibility("default"))) const volatile void* name = &__VA_ARGS__; }
#define CPU_DYNAMIC_SHARED(labels, bytes) \
  asm(".pushsection .tbss,\"awT\",@nobits\n.balign 16\n" labels ".zero " bytes "\n.popsection");

// Barriers and warp operations.
inline void __syncthreads() { cpu::wait(cpu::kAtBarrier, 0); }
inline int __syncthreads_count(int vote) { return cpu::wait(cpu::kAtBarrier, vote), cpu::barrier_votes; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { cpu::wait(cpu::kAtWarpOperation, 0, mask); }
inline unsigned __ballot_sync(unsigned mask, int vote) {
  cpu::Fiber& self = cpu::wait(cpu::kAtWarpOperation, vote != 0, mask);
  unsigned votes = 0;
  for (int lane = 0; lane < 32; ++lane) votes |= unsigned(self.seen[lane]) << lane;
  return votes;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T>
T __shfl_sync(unsigned mask, T value, int from, int width = 32) {
  return cpu::shuffle(mask, value, [=](int i) { return i / width * width + (from & (width - 1)); });
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32) {
  return cpu::shuffle(mask, value, [=](int i) { return i % width >= by ? i - by : i; });
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = 32) {
  return cpu::shuffle(mask, value, [=](int i) { return i % width + by < width ? i + by : i; });
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
  return cpu::shuffle(mask, value, [=](int i) { return (i ^ flip) / width > i / width ? i : i ^ flip; });
}
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
[[noreturn]] inline void __trap() { siglongjmp(cpu::escape, cpu::kTrap); }
// A failed assert ends the launch, also after the source has included <assert.h> itself.
#define __assert_fail cpu_assert_fail
extern "C" [[noreturn]] inline void cpu_assert_fail(const char*, const char*, unsigned,
                                                    const char*) noexcept {
  __trap();
}
#include <assert.h>

// Arithmetic.
template <class A, class B>
std::common_type_t<A, B> min(A a, B b) { return b < a || a != a ? b : a; }
template <class A, class B>
std::common_type_t<A, B> max(A a, B b) { return b > a || a != a ? b : a; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fadd_rn(float a, float b) { return a + b; }
#define __expf expf
#define __logf logf
#define __sinf sinf
#define __cosf cosf
#define __powf powf
inline int __float2int_rz(float x) { return x != x ? 0 : int(fmin(fmax(double(x), INT_MIN), INT_MAX)); }
inline int __float2int_rd(float x) { return __float2int_rz(floorf(x)); }
inline int __float2int_ru(float x) { return __float2int_rz(ceilf(x)); }
inline int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
inline long long __double_as_longlong(double x) { return cpu::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return cpu::bits_as<double>(x); }
inline int __float_as_int(float x) { return cpu::bits_as<int>(x); }
inline float __int_as_float(int x) { return cpu::bits_as<float>(x); }
inline unsigned __float_as_uint(float x) { return cpu::bits_as<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return cpu::bits_as<float>(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
template <class T>
T __ldg(const T* address) { return *address; }

// One thread runs at a time, so an atomic is a plain update.
#define CPU_ATOMIC(name, result)                            \
  template <class T>                                        \
  T name(T* address, std::common_type_t<T> value) {         \
    const T old = *address;                                 \
    return *address = (result), old;                        \
  }
CPU_ATOMIC(atomicAdd, old + value)
CPU_ATOMIC(atomicSub, old - value)
CPU_ATOMIC(atomicMin, min(old, value))
CPU_ATOMIC(atomicMax, max(old, value))
CPU_ATOMIC(atomicAnd, old & value)
CPU_ATOMIC(atomicOr, old | value)
CPU_ATOMIC(atomicXor, old ^ value)
CPU_ATOMIC(atomicExch, value)
CPU_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
template <class T>
T atomicCAS(T* address, std::common_type_t<T> expected, std::common_type_t<T> value) {
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}

#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstring>
#include <type_traits>

#include "model/kernels/dropout_bits.h"

// What one thread does: it moves a pack of N neighbouring elements at a time, and computes in fp32.
// N is 8, which makes every access 16 bytes wide, or 1 where the width is not a multiple of 8. The
// optimizers, which move fp32, take 4.
namespace attend::kernels::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr int kPack = 8;
inline constexpr float kLog2E = 1.44269504F;

template <int N>
struct Floats {
  float values[N];

  __device__ float& operator[](int i) { return values[i]; }
  __device__ float operator[](int i) const { return values[i]; }
};

template <int N, class Element>
__device__ Floats<N> each(Element element) {
  Floats<N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) result[i] = element(i);
  return result;
}

template <int N>
__device__ float sum_of(const Floats<N>& pack) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < N; ++i) sum += pack[i];
  return sum;
}

template <int N>
__device__ Floats<N> operator+(const Floats<N>& a, const Floats<N>& b) {
  return each<N>([&](int i) { return a[i] + b[i]; });
}

__device__ inline float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

// A pack as it lies in memory. The alignment is what lets the compiler move it in wide words.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Stored {
  T values[N];
};

template <class T, int N>
__device__ Floats<N> widened(const Stored<T, N>& stored) {
  return each<N>([&](int i) { return static_cast<float>(stored.values[i]); });
}

template <class T>
inline constexpr bool kIsFp16 = std::is_same_v<T, __half>;

// The first or the second of the two bf16 or fp16 values in a word.
template <class T>
__device__ float element_in(uint32_t word, int which) {
  if constexpr (kIsFp16<T>) {
    return __half2float(__ushort_as_half(which == 0 ? word & 0xffff : word >> 16));
  }
  return __uint_as_float(which == 0 ? word << 16 : word & 0xffff0000);
}

// The reverse, with rounding.
template <class T>
__device__ uint32_t word_of(float first, float second) {
  const auto pair = [&] {
    if constexpr (kIsFp16<T>) {
      return __floats2half2_rn(first, second);
    } else {
      return __floats2bfloat162_rn(first, second);
    }
  }();
  uint32_t word = 0;
  memcpy(&word, &pair, sizeof(pair));
  return word;
}

// From, and to, element `index` of an array of T.
template <class T, int N>
__device__ Stored<T, N> load_stored(const void* array, int64_t index) {
  return *reinterpret_cast<const Stored<T, N>*>(static_cast<const T*>(array) + index);
}

template <class T, int N>
__device__ Floats<N> load(const void* array, int64_t index) {
  return widened(load_stored<T, N>(array, index));
}

template <class T, int N>
__device__ void store(const Floats<N>& pack, void* array, int64_t index) {
  Stored<T, N> stored;
#pragma unroll
  for (int i = 0; i < N; ++i) stored.values[i] = static_cast<T>(pack[i]);
  T* const place = static_cast<T*>(array) + index;
  if constexpr (sizeof(stored) < sizeof(uint4)) {
    *reinterpret_cast<Stored<T, N>*>(place) = stored;
  } else {
    // Left to itself, the compiler splits some of these stores into narrow ones.
    uint4 words[sizeof(stored) / sizeof(uint4)];
    memcpy(words, &stored, sizeof(stored));
#pragma unroll
    for (size_t i = 0; i < sizeof(stored) / sizeof(uint4); ++i) {
      __stwb(reinterpret_cast<uint4*>(place) + i, words[i]);
    }
  }
}

// What dropout multiplies a channel of the row with this key by.
__device__ inline float keep_factor(const Dropout& dropout, uint64_t key, uint32_t channel) {
  return channel_bits(key, channel) < dropout.threshold ? 0 : dropout.scale;
}

template <int N>
__device__ Floats<N> drop(const Dropout& dropout, const Floats<N>& pack, int64_t row,
                          int64_t column) {
  if (dropout.rng_state == nullptr) return pack;
  const uint64_t key = row_key(dropout, row);
  return each<N>([&](int i) { return pack[i] * keep_factor(dropout, key, column + i); });
}

__device__ inline int lane() {
  return threadIdx.x % kWarpSize;
}

__device__ inline int warp() {
  return threadIdx.x / kWarpSize;
}

inline constexpr unsigned kAllLanes = 0xffffffff;

struct Add {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

// Of a NaN and a number it may give either.
struct Larger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a > b ? a : b;
  }
};

// Combines the values of each kLanes neighbouring lanes, which all get the result. All 32 lanes
// must call it.
template <int kLanes = kWarpSize, class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

// The same over the block, all of whose threads must call it.
template <class T, class Combine>
__device__ T block_reduce(T value, Combine combine) {
  __shared__ T of_warp[kWarpSize];
  value = warp_reduce(value, combine);
  __syncthreads();  // an earlier call may still be reading
  if (lane() == 0) of_warp[warp()] = value;
  __syncthreads();
  value = of_warp[0];
  for (unsigned other = 1; other < blockDim.x / kWarpSize; ++other) {
    value = combine(value, of_warp[other]);
  }
  return value;
}

}  // namespace attend::kernels::cuda

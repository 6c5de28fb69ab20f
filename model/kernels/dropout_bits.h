#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ATTEND_HOST_DEVICE __host__ __device__
#else
#define ATTEND_HOST_DEVICE
#endif

// Dropout is a pure function of (seed, step, site, the token's place in the global batch, channel).
// No mask is stored, and every device, rank and micro-batch draws the same bits. Changing a bit
// here needs a new kRandomVersion.
namespace attend::kernels {

struct Dropout {
  // Two values: the key of (seed, step), and the place of row 0 in the global batch. They lie on
  // the device, so that a CUDA graph can be replayed with other values. Null where nothing is
  // dropped.
  const int64_t* rng_state;
  uint32_t site;
  uint32_t threshold;  // a channel is dropped if its bits are below this
  float scale;         // multiplies the kept channels: 1 / (1 - rate)
};

inline constexpr uint64_t kSiteStride = 0x9e3779b97f4a7c15;
inline constexpr uint64_t kRowMultiplier1 = 0xbf58476d1ce4e5b9;
inline constexpr uint64_t kRowMultiplier2 = 0x94d049bb133111eb;
inline constexpr uint32_t kChannelMultiplier1 = 0x21f0aaad;
inline constexpr uint32_t kChannelMultiplier2 = 0x735a2d97;

// 64 well-mixed bits for a token, computed once a row.
ATTEND_HOST_DEVICE inline uint64_t row_key(const Dropout& dropout, int64_t row) {
  uint64_t x = dropout.rng_state[0] + dropout.site * kSiteStride + dropout.rng_state[1] + row;
  x = (x ^ (x >> 30)) * kRowMultiplier1;
  x = (x ^ (x >> 27)) * kRowMultiplier2;
  return x ^ (x >> 31);
}

// Only 32-bit multiplications, which SIMD units and GPUs do quickly.
ATTEND_HOST_DEVICE inline uint32_t channel_bits(uint64_t key, uint32_t channel) {
  uint32_t x = static_cast<uint32_t>(key) + channel;
  x = ((x ^ (x >> 16)) * kChannelMultiplier1) ^ static_cast<uint32_t>(key >> 32);
  return (x ^ (x >> 15)) * kChannelMultiplier2;
}

}  // namespace attend::kernels

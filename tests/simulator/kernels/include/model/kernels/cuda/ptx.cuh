#pragma once

// For tests only: in place of the file of this name, its instructions on the CPU.

#include <cuda_runtime.h>

#include "model/kernels/cuda/shuffle_mma.cuh"
#include "tests/simulator/kernels/fragments.h"

namespace attend::kernels::cuda {

using simulator::dynamic_shared_memory;

inline float fast_exp2(float x) {
  return std::exp2(x);
}

template <class T>
void multiply_add(float (&c)[4], uint32_t a00, uint32_t a10, uint32_t a01, uint32_t a11,
                  uint32_t b0, uint32_t b1) {
  const simulator::Operands own{{a00, a10, a01, a11}, {b0, b1}};
  simulator::multiply_add<T>(threadIdx.x % simulator::kWarp, simulator::of_all_lanes(~0U, own), c);
}

inline uint32_t transposed(uint32_t block) {
  return simulator::transposed(threadIdx.x % simulator::kWarp, simulator::of_all_lanes(~0U, block));
}

template <bool kTransposed>
uint4 load_four_blocks(const uint32_t* words, int step, int stride) {
  return load_four_blocks_plainly<kTransposed>(words, step, stride);
}

inline void prefetch(const void* /*address*/) {}

template <class T>
constexpr bool card_has() {
  return true;
}

}  // namespace attend::kernels::cuda

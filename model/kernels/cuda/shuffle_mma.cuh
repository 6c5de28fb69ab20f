#pragma once

#include "model/kernels/cuda/lanes.cuh"

// ptx.cuh's work on blocks, by shuffles, plain loads and fp32 arithmetic. These are for the
// V100, whose tensor cores lay their operands out otherwise than all later ones.
namespace attend::kernels::cuda {

// Over 8 of the 16 columns. A row of `a` or `b` is spread over four neighbouring lanes, and each
// round takes one lane's two values.
template <class T>
__device__ void multiply_add_8_columns(float (&c)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  const auto from = [](int source, uint32_t word) { return __shfl_sync(kAllLanes, word, source); };
#pragma unroll 1
  for (int part = 0; part < 4; ++part) {
    const int of_a = lane() / 4 * 4 + part;
    const uint32_t rows[2]{from(of_a, a0), from(of_a, a1)};
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      const uint32_t column = from((2 * (lane() % 4) + pair) * 4 + part, b);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        c[i / 2 * 2 + pair] += element_in<T>(rows[i / 2], i % 2) * element_in<T>(column, i % 2);
      }
    }
  }
}

// In two steps, since backward has no registers left for all the operands at once.
template <class T>
__device__ void multiply_add_by_shuffles(float (&c)[4], uint32_t a00, uint32_t a10, uint32_t a01,
                                         uint32_t a11, uint32_t b0, uint32_t b1) {
  multiply_add_8_columns<T>(c, a00, a10, b0);
  multiply_add_8_columns<T>(c, a01, a11, b1);
}

__device__ inline uint32_t transposed_by_shuffles(uint32_t block) {
  const int column = lane() / 4;  // of `block`, from which this lane takes two rows
  const int upper_lane = 2 * (lane() % 4) * 4 + column / 2;
  const uint32_t upper = __shfl_sync(kAllLanes, block, upper_lane);
  const uint32_t lower = __shfl_sync(kAllLanes, block, upper_lane + 4);
  return column % 2 == 0 ? (upper & 0xffff) | lower << 16 : upper >> 16 | (lower & 0xffff0000);
}

template <bool kTransposed>
__device__ uint4 load_four_blocks_plainly(const uint32_t* words, int step, int stride) {
  const auto load_block = [&](const uint32_t* block) -> uint32_t {
    if (!kTransposed) return block[lane()];
    const int column = lane() / 4;
    const uint32_t* const upper = block + 2 * (lane() % 4) * 4 + column / 2;
    return (upper[0] >> column % 2 * 16 & 0xffff) | upper[4] >> column % 2 * 16 << 16;
  };
  return {load_block(words), load_block(words + step), load_block(words + stride),
          load_block(words + stride + step)};
}

}  // namespace attend::kernels::cuda

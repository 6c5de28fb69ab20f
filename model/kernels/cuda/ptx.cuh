#pragma once

#include <cstdint>

#include "model/kernels/cuda/shuffle_mma.cuh"

// All that attend's kernels say in PTX, or in C++ that only nvcc reads. The simulated GPU has a
// file of the same name.
namespace attend::kernels::cuda {

// What the launch asked for beyond the kernel's own __shared__ arrays.
__device__ inline void* dynamic_shared_memory() {
  extern __shared__ uint4 memory[];
  return memory;
}

// One instruction. exp2f takes four, to keep results below 2^-126 from becoming zero.
__device__ inline float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// A "block" is 8 x 8 values of T, bf16 or fp16, in one 32-bit word of each lane: lane l has row l /
// 4, columns 2 (l % 4) and the next. All 32 lanes must make these calls together.

// c[16, 8] += a[16, 16] b[8, 16]ᵀ on tensor cores. `a` is four blocks, named by (row, column), and
// `b` two, side by side. Of `c` a lane has the same two columns, in row l / 4 and then 8 rows down.
template <class T>
__device__ void multiply_add(float (&c)[4], uint32_t a00, uint32_t a10, uint32_t a01, uint32_t a11,
                             uint32_t b0, uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  if constexpr (kIsFp16<T>) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a00), "r"(a10), "r"(a01), "r"(a11), "r"(b0), "r"(b1));
  } else {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a00), "r"(a10), "r"(a01), "r"(a11), "r"(b0), "r"(b1));
  }
#elif __CUDA_ARCH__ >= 750  // the T4 takes half of the depth at a time
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};\n"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a00), "r"(a10), "r"(a01), "r"(a11), "r"(b0), "r"(b1));
#else
  multiply_add_by_shuffles<T>(c, a00, a10, a01, a11, b0, b1);
#endif
}

__device__ inline uint32_t transposed(uint32_t block) {
#if __CUDA_ARCH__ >= 750
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(block) : "r"(block));
  return block;
#else
  return transposed_by_shuffles(block);
#endif
}

// Four blocks from shared memory, where each lies as the words of lanes 0 to 31. They start at the
// words 0, `step`, `stride` and `stride + step`.
template <bool kTransposed>
__device__ uint4 load_four_blocks(const uint32_t* words, int step, int stride) {
#if __CUDA_ARCH__ >= 750
  const uint32_t* const block = words + lane() / 8 % 2 * step + lane() / 16 * stride;
  const auto row = static_cast<uint32_t>(__cvta_generic_to_shared(block + lane() % 8 * 4));
  uint4 four;
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(four.x), "=r"(four.y), "=r"(four.z), "=r"(four.w)
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(four.x), "=r"(four.y), "=r"(four.z), "=r"(four.w)
                 : "r"(row)
                 : "memory");
  }
  return four;
#else
  return load_four_blocks_plainly<kTransposed>(words, step, stride);
#endif
}

// Asks the L2 cache for the bytes around this address, which takes no register.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

// False for bf16 on cards before the A100. No run there uses it, so their code leaves it out.
template <class T>
__device__ constexpr bool card_has() {
#if __CUDA_ARCH__ >= 800
  return true;
#else
  return kIsFp16<T>;
#endif
}

}  // namespace attend::kernels::cuda

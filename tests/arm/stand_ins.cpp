// What the CPU kernels take from libhwy and LibTorch, for a cross build that has neither.

#include <hwy/aligned_allocator.h>

#include <cstdlib>

#include "core/base/arithmetic.h"
#include "model/kernels/cpu/bf16_tile.h"

void* hwy::AllocateAlignedBytes(size_t bytes, AllocPtr /*allocate*/, void* /*context*/) {
  return std::aligned_alloc(HWY_ALIGNMENT, attend::round_up(bytes, HWY_ALIGNMENT));
}

void hwy::FreeAlignedBytes(const void* memory, FreePtr /*release*/, void* /*context*/) {
  std::free(const_cast<void*>(memory));
}

// The bf16 GEMM is chosen only on x86.
void attend::kernels::cpu::multiply_bf16_tile(const Bf16Tile& /*tile*/) {
  std::abort();
}

void attend::kernels::cpu::release_bf16_tiles() {}

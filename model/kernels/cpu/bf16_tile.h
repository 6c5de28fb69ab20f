#pragma once

#include <cstdint>

#include "model/kernels/kernels.h"

// oneDNN's bf16 microkernel, which LibTorch contains. It generates code for AVX-512 BF16 or AMX,
// once for each shape and thread, so callers keep to a few shapes.
namespace attend::kernels::cpu {

// c[rows, columns] = a b, or += that, summed in fp32. Each 32-bit word of a factor holds two bf16
// values that lie at different depths: a is [rows, pairs] words, and b is [pairs, columns].
struct Bf16Tile {
  int64_t rows;
  int64_t pairs;
  int64_t columns;
  const float* a;
  int64_t a_stride;
  const float* b;
  float* c;
  int64_t c_stride;
  bool adds;
};

void multiply_bf16_tile(const Bf16Tile& tile);

// cpu_bf16_gemm() around any microkernel, so that a CPU without bf16 can test the packing.
using MultiplyTile = void (*)(const Bf16Tile&);
void bf16_gemm_by(MultiplyTile multiply_tile, const Gemm& op);

// After a thread's last tile: AMX's registers would make each switch of context slower.
void release_bf16_tiles();

}  // namespace attend::kernels::cpu

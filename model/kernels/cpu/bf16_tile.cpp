#include "model/kernels/cpu/bf16_tile.h"

#include <ATen/native/CPUBlas.h>

namespace attend::kernels::cpu {

void multiply_bf16_tile(const Bf16Tile& tile) {
  at::native::cpublas::brgemm(tile.rows, tile.columns, 2 * tile.pairs, 2 * tile.a_stride,
                              tile.columns, tile.c_stride, tile.adds,
                              reinterpret_cast<const at::BFloat16*>(tile.a),
                              reinterpret_cast<const at::BFloat16*>(tile.b), tile.c,
                              /*is_vnni=*/true);
}

void release_bf16_tiles() {
  at::native::cpublas::brgemm_release();
}

}  // namespace attend::kernels::cpu

#pragma once

#include "model/kernels/cuda/grid.cuh"

// What the optimizers' kernels share. They run a thread a pack.
namespace attend::kernels::cuda {

// So that a warp's store covers whole sectors of memory. With two stores for a pack of 8, each
// would fill only half of every sector.
inline constexpr int kFloatPack = 4;

// A flat buffer is a matrix of one row. With odd widths, a rank's share may start inside a pack,
// and its state, which starts with that share, then lies otherwise than its weights.
template <class Body>
void with_flat_packing(const float* start, const float* state, Matrix shape, Body body) {
  const uintptr_t both = reinterpret_cast<uintptr_t>(start) | reinterpret_cast<uintptr_t>(state);
  if (both % (kFloatPack * sizeof(float)) != 0) shape.width = 1;
  with_packing<kFloatPack>(shape, body);
}

template <int N>
Grid thread_a_pack(int64_t size) {
  return {dim3(ceil_div(size, kThreads * N))};
}

template <int N>
__device__ int64_t pack_index() {
  return (int64_t{blockIdx.x} * kThreads + threadIdx.x) * N;
}

__device__ inline float clipped_scale(const Adam& op) {
  const float excess = op.clip_norm > 0 ? static_cast<float>(*op.norm) / op.clip_norm : 1;
  return op.gradient_scale / fmaxf(excess, 1);
}

// Decays the `old` weights and takes `change` from them, in their 16-bit copy and their average
// too.
template <int N>
__device__ void move_weights(const Adam& op, int64_t index, const Floats<N>& old,
                             const Floats<N>& change) {
  const Floats<N> weight = each<N>([&](int i) { return old[i] * op.weight_factor - change[i]; });
  store<float>(weight, op.weights, index);
  if (op.compute_weights != nullptr) {
    op.compute_type == Dtype::kFloat16 ? store<__half>(weight, op.compute_weights, index)
                                       : store<__nv_bfloat16>(weight, op.compute_weights, index);
  }
  if (op.moving_average == nullptr) return;
  const float ema_rate = fmaxf(1 / static_cast<float>(*op.steps), op.min_ema_rate);
  const Floats<N> mean = load<float, N>(op.moving_average, index);
  store<float>(each<N>([&](int i) { return mean[i] + (weight[i] - mean[i]) * ema_rate; }),
               op.moving_average, index);
}

}  // namespace attend::kernels::cuda

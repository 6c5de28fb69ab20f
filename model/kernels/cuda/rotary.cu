// Rotary positions.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// A thread needs both channels of a pair, so it takes two packs where a pack is one element.
template <int N>
constexpr int kTurnedAtOnce = N == 1 ? 2 : N;

template <class T, int N>
__device__ Floats<kTurnedAtOnce<N>> load_pairs(const void* array, int64_t index) {
  if constexpr (N == 1) {
    return each<2>([&](int i) { return load<T, 1>(array, index + i)[0]; });
  } else {
    return load<T, N>(array, index);
  }
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads) rotary_kernel(const Rotary op) {
  const int64_t column = slab_column<kTurnedAtOnce<N>>();
  if (column >= op.heads * op.head_size) return;
  const int64_t channel = column % op.head_size;
  for_slab_rows(op.shape, [&](int64_t row) {
    const int64_t index = row * op.shape.width + column;
    const auto x = load_pairs<T, N>(op.values, index);
    const auto angles =
        load_pairs<float, N>(op.sinusoids, op.positions[row] * op.head_size + channel);
    const auto turned = each<kTurnedAtOnce<N>>([&](int i) {
      return x[i] * angles[i | 1] + x[i ^ 1] * angles[i & ~1] * (i % 2 == 0 ? -op.sign : op.sign);
    });
    if constexpr (N == 1) {
      store<T>(Floats<1>{turned[0]}, op.values, index);
      store<T>(Floats<1>{turned[1]}, op.values, index + 1);
    } else {
      store<T>(turned, op.values, index);
    }
  });
}

}  // namespace

void rotary(const Rotary& op) {
  with_head_packing(op.shape, op.head_size, [&]<class T, int N>(Packing<T, N>) {
    const Matrix turned{op.shape.rows, op.heads * op.head_size, op.shape.dtype};
    launch<rotary_kernel<T, N>>({slab_grid<kTurnedAtOnce<N>>(turned)}, op);
  });
}

}  // namespace attend::kernels::cuda

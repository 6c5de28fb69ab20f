// Embedding + position + dropout.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

template <class T, int N>
__global__ void __launch_bounds__(kThreads) embed_forward_kernel(const Embed op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  if (column >= width) return;
  for_slab_rows(op.shape, [&](int64_t row) {
    const int32_t token = op.tokens[row];
    const Floats<N> word =
        token < 0 ? Floats<N>{} : load<float, N>(op.table, token * width + column);
    const Floats<N> place = load<float, N>(op.position_table, op.positions[row] * width + column);
    const Floats<N> sum = each<N>([&](int i) { return word[i] * op.scale + place[i]; });
    store<T>(drop(op.dropout, sum, row, column), op.output, row * width + column);
  });
}

// Tokens repeat, so this one adds atomically, in no fixed order.
template <class T, int N>
__global__ void __launch_bounds__(kThreads) embed_backward_kernel(const Embed op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  if (column >= width) return;
  for_slab_rows(op.shape, [&](int64_t row) {
    const int32_t token = op.tokens[row];
    const int64_t place = op.positions[row] * width + column;
    const Floats<N> gradient =
        drop(op.dropout, load<T, N>(op.output_gradient, row * width + column), row, column);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (token >= 0) {
        atomicAdd(op.table_gradient + token * width + column + i, gradient[i] * op.scale);
      }
      if (op.position_table_gradient != nullptr) {
        atomicAdd(op.position_table_gradient + place + i, gradient[i]);
      }
    }
  });
}

}  // namespace

void embed_forward(const Embed& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch(embed_forward_kernel<T, N>, slab_grid<N>(op.shape), kThreads, op);
  });
}

void embed_backward(const Embed& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch(embed_backward_kernel<T, N>, slab_grid<N>(op.shape), kThreads, op);
  });
}

}  // namespace attend::kernels::cuda

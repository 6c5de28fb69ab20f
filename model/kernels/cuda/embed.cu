// Embedding + position + dropout, and picking rows of the embedding's gradient.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

template <class T, int N>
__global__ void __launch_bounds__(kThreads) embed_forward_kernel(const Embed op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  if (column >= width) return;
  for_slab_rows(op.shape, [&](int64_t row) {
    const int32_t token = op.token_of(row);
    const Floats<N> word = token < 0 ? Floats<N>{} : load<T, N>(op.table, token * width + column);
    const Floats<N> place = load<float, N>(op.position_table, op.positions[row] * width + column);
    const Floats<N> sum = each<N>([&](int i) { return word[i] * op.scale + place[i]; });
    store<T>(drop(op.dropout, sum, row, column), op.output, row * width + column);
  });
}

// A warp a row. Tokens repeat, so it adds atomically, in no fixed order. Neighbouring lanes take
// neighbouring columns, which makes a warp's 32 additions one transaction.
template <class T>
__global__ void __launch_bounds__(kThreads) embed_backward_kernel(const Embed op) {
  const int64_t width = op.shape.width;
  const int64_t row = int64_t{blockIdx.x} * kWarps + warp();
  if (row >= op.shape.rows) return;
  const int32_t token = op.token_of(row);
  const int32_t position = op.positions[row];
  const bool drops = op.dropout.rng_state != nullptr;
  const uint64_t key = drops ? row_key(op.dropout, row) : 0;
#pragma unroll 4
  for (int64_t column = lane(); column < width; column += kWarpSize) {
    const float gradient = load<T, 1>(op.output_gradient, row * width + column)[0] *
                           (drops ? keep_factor(op.dropout, key, column) : 1);
    if (token >= 0) atomicAdd(op.table_gradient + token * width + column, gradient * op.scale);
    if (op.position_table_gradient != nullptr) {
      atomicAdd(op.position_table_gradient + position * width + column, gradient);
    }
  }
}

template <int N>
__global__ void __launch_bounds__(kThreads) move_rows_kernel(const MoveRows op) {
  const int64_t column = slab_column<N>();
  if (column >= op.shape.width) return;
  for_slab_rows(op.shape, [&](int64_t row) {
    float* const in_table = op.table + op.order[row] * op.shape.width;
    float* const packed = op.packed + row * op.shape.width;
    store<float>(load<float, N>(op.unpacks ? packed : in_table, column),
                 op.unpacks ? in_table : packed, column);
  });
}

}  // namespace

void move_rows(const MoveRows& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<move_rows_kernel<N>>({slab_grid<N>(op.shape)}, op);
  });
}

void embed_forward(const Embed& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<embed_forward_kernel<T, N>>({slab_grid<N>(op.shape)}, op);
  });
}

void embed_backward(const Embed& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<embed_backward_kernel<T>>({dim3(ceil_div(op.shape.rows, kWarps))}, op);
  });
}

}  // namespace attend::kernels::cuda

// The recurrence of an SSRU. The slab grid lies over sentences in the place of rows: a thread walks
// one pack of columns along a sentence, and keeps the cell in its registers.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// A walk is serial, so narrow packs are needed to give the GPU threads enough.
constexpr int kCellPack = 2;
// The compiler unrolls a walk, and spills registers if it aims for more blocks on a multiprocessor.
constexpr int kSsruBlocks = 1;

ATTEND_HOST_DEVICE inline Matrix sentences_of(const Ssru& op) {
  return {op.sentences, op.shape.width, op.shape.dtype};
}

template <class T, int N>
__device__ Floats<N> forget_gate(const Ssru& op, int64_t row, int64_t column) {
  const Floats<N> gate = load<T, N>(op.input, (2 * row + 1) * op.shape.width + column) +
                         load<float, N>(op.forget_bias, column);
  return each<N>([&](int i) { return sigmoid(gate[i]); });
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads, kSsruBlocks) ssru_forward_kernel(const Ssru op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  if (column >= width) return;
  for_slab_rows(sentences_of(op), [&](int64_t sentence) {
    Floats<N> cell{};
    if (op.earlier_cells != nullptr)
      cell = load<float, N>(op.earlier_cells, sentence * width + column);
    const int64_t end = op.first_row(sentence + 1);
    for (int64_t row = op.first_row(sentence); row < end; ++row) {
      const Floats<N> x = load<T, N>(op.input, 2 * row * width + column);
      const Floats<N> forget = forget_gate<T, N>(op, row, column);
      cell = each<N>([&](int i) { return forget[i] * (cell[i] - x[i]) + x[i]; });
      store<float>(cell, op.cells, row * width + column);
      // The comparison keeps a NaN.
      store<T>(each<N>([&](int i) { return cell[i] < 0 ? 0 : cell[i]; }), op.output,
               row * width + column);
    }
  });
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads, kSsruBlocks) ssru_backward_kernel(const Ssru op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  if (column >= width) return;
  for_slab_rows(sentences_of(op), [&](int64_t sentence) {
    Floats<N> from_later{};  // the gradient that a cell gets from the next one
    const int64_t first = op.first_row(sentence);
    for (int64_t row = op.first_row(sentence + 1) - 1; row >= first; --row) {
      const int64_t index = row * width + column;
      const Floats<N> x = load<T, N>(op.input, 2 * row * width + column);
      const Floats<N> forget = forget_gate<T, N>(op, row, column);
      const Floats<N> cell = load<float, N>(op.cells, index);
      const Floats<N> before = row > first ? load<float, N>(op.cells, index - width) : Floats<N>{};
      const Floats<N> outer = load<T, N>(op.output_gradient, index);
      const Floats<N> of_cell =
          each<N>([&](int i) { return from_later[i] + (cell[i] > 0 ? outer[i] : 0); });
      const Floats<N> of_x = each<N>([&](int i) { return of_cell[i] * (1 - forget[i]); });
      store<T>(of_x, op.input_gradient, 2 * row * width + column);
      store<T>(each<N>([&](int i) { return of_x[i] * forget[i] * (before[i] - x[i]); }),
               op.input_gradient, (2 * row + 1) * width + column);
      from_later = each<N>([&](int i) { return of_cell[i] * forget[i]; });
    }
  });
}

}  // namespace

void ssru_forward(const Ssru& op) {
  with_packing<kCellPack>(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<ssru_forward_kernel<T, N>>({slab_grid<N>(sentences_of(op))}, op);
  });
}

void ssru_backward(const Ssru& op) {
  with_packing<kCellPack>(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<ssru_backward_kernel<T, N>>({slab_grid<N>(sentences_of(op))}, op);
  });
}

}  // namespace attend::kernels::cuda

// Bias + dropout + residual + LayerNorm. A row is read more than once, but from the cache, which
// serves any width with the same few registers.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// A lane meets the same columns in every pass, so it reads back only what it wrote itself.
template <int N, class Body>
__device__ void for_lane_columns(int64_t width, Body body) {
  for (int64_t column = lane() * N; column < width; column += kWarpSize * N) body(column);
}

// A warp a row.
template <class T, int N>
__global__ void __launch_bounds__(kThreads) add_norm_forward_kernel(const AddNorm op) {
  const int64_t width = op.shape.width;
  const int64_t row = int64_t{blockIdx.x} * kWarps + warp();
  if (row >= op.shape.rows) return;
  const int64_t start = row * width;
  if (op.branch != nullptr) {
    for_lane_columns<N>(width, [&](int64_t column) {
      const Floats<N> branch =
          load<T, N>(op.branch, start + column) + load<float, N>(op.bias, column);
      store<T>(load<T, N>(op.residual, start + column) + drop(op.dropout, branch, row, column),
               op.sum, start + column);
    });
  }
  if (op.gain == nullptr) return;

  // Of the sum as it was stored, rounding included, since that is what backward will read.
  float total = 0;
  for_lane_columns<N>(width,
                      [&](int64_t column) { total += sum_of(load<T, N>(op.sum, start + column)); });
  const float mean = warp_sum(total) / width;
  float squares = 0;
  for_lane_columns<N>(width, [&](int64_t column) {
    const Floats<N> sum = load<T, N>(op.sum, start + column);
    squares += sum_of(each<N>([&](int i) { return (sum[i] - mean) * (sum[i] - mean); }));
  });
  const float inverse_deviation = rsqrtf(warp_sum(squares) / width + kNormEpsilon);
  if (lane() == 0) {
    op.statistics[2 * row] = mean;
    op.statistics[2 * row + 1] = inverse_deviation;
  }
  for_lane_columns<N>(width, [&](int64_t column) {
    const Floats<N> sum = load<T, N>(op.sum, start + column);
    const Floats<N> gain = load<float, N>(op.gain, column);
    const Floats<N> shift = load<float, N>(op.shift, column);
    store<T>(
        each<N>([&](int i) { return (sum[i] - mean) * inverse_deviation * gain[i] + shift[i]; }),
        op.output, start + column);
  });
}

template <class T, int N>
__device__ Floats<N> normalized(const AddNorm& op, int64_t row, int64_t column) {
  const Floats<N> sum = load<T, N>(op.sum, row * op.shape.width + column);
  const float mean = op.statistics[2 * row];
  const float inverse_deviation = op.statistics[2 * row + 1];
  return each<N>([&](int i) { return (sum[i] - mean) * inverse_deviation; });
}

// With n the normalized row and g = output_gradient * gain:
// sum_gradient = (g - mean(g) - n * mean(g * n)) / deviation.
struct RowMeans {
  float g;
  float gn;
};

template <class T, int N>
__device__ RowMeans row_means(const AddNorm& op, int64_t row) {
  const int64_t width = op.shape.width;
  RowMeans totals{};
  for_lane_columns<N>(width, [&](int64_t column) {
    const Floats<N> gradient = load<T, N>(op.output_gradient, row * width + column);
    const Floats<N> gain = load<float, N>(op.gain, column);
    const Floats<N> normal = normalized<T, N>(op, row, column);
    totals.g += sum_of(each<N>([&](int i) { return gradient[i] * gain[i]; }));
    totals.gn += sum_of(each<N>([&](int i) { return gradient[i] * gain[i] * normal[i]; }));
  });
  return {warp_sum(totals.g) / width, warp_sum(totals.gn) / width};
}

// On the slab grid, for the sake of the column sums. Each slab finds a row's means for itself.
template <class T, int N>
__global__ void __launch_bounds__(kThreads) add_norm_backward_kernel(const AddNorm op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  Floats<N> gain_sum{};
  Floats<N> shift_sum{};
  Floats<N> bias_sum{};
  for_slab_rows(op.shape, [&](int64_t row) {
    const RowMeans means = op.gain != nullptr ? row_means<T, N>(op, row) : RowMeans{};
    if (column >= width) return;  // only now: the means need every lane
    Floats<N> gradient = load<T, N>(op.output_gradient, row * width + column);
    if (op.gain != nullptr) {
      const Floats<N> gain = load<float, N>(op.gain, column);
      const Floats<N> normal = normalized<T, N>(op, row, column);
      const float inverse_deviation = op.statistics[2 * row + 1];
      gain_sum = each<N>([&](int i) { return gain_sum[i] + gradient[i] * normal[i]; });
      shift_sum = shift_sum + gradient;
      gradient = each<N>([&](int i) {
        return (gradient[i] * gain[i] - means.g - normal[i] * means.gn) * inverse_deviation;
      });
      store<T>(gradient, op.sum_gradient, row * width + column);
    }
    if (op.branch_gradient != nullptr) {
      gradient = drop(op.dropout, gradient, row, column);
      bias_sum = bias_sum + gradient;
      store<T>(gradient, op.branch_gradient, row * width + column);
    }
  });
  leave_partial_sum(gain_sum, op.scratch, 0, 3, width);
  leave_partial_sum(shift_sum, op.scratch, 1, 3, width);
  leave_partial_sum(bias_sum, op.scratch, 2, 3, width);
}

}  // namespace

void add_norm_forward(const AddNorm& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch(add_norm_forward_kernel<T, N>, dim3(ceil_div(op.shape.rows, kWarps)), kThreads, op);
  });
}

void add_norm_backward(const AddNorm& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    const dim3 grid = slab_grid<N>(op.shape);
    launch(add_norm_backward_kernel<T, N>, grid, kThreads, op);
    add_partial_sums(op.scratch, grid.y, 3, op.shape.width, op.gain_gradient, op.shift_gradient,
                     op.bias_gradient);
  });
}

}  // namespace attend::kernels::cuda

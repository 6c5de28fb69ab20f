// Label-smoothed cross-entropy, and its gradient in place of the logits: two reads and one write.

#include <cfloat>

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// Few, large blocks: then the rows in flight fit the L2 cache, which serves the second read.
constexpr int kMostThreadsARow = 512;

// Every thread of the block must call it, and all get the result.
template <class Combine>
__device__ float block_reduce(float value, float neutral, Combine combine) {
  __shared__ float of_warp[kWarpSize];
  value = warp_reduce(value, combine);
  __syncthreads();  // an earlier call may still be reading
  if (lane() == 0) of_warp[warp()] = value;
  __syncthreads();
  return warp_reduce(lane() * kWarpSize < static_cast<int>(blockDim.x) ? of_warp[lane()] : neutral,
                     combine);
}

// A block a row.
template <class T, int N>
__global__ void __launch_bounds__(kMostThreadsARow, 2) cross_entropy_kernel(const CrossEntropy op) {
  const int64_t row = blockIdx.x;
  T* logits = static_cast<T*>(op.logits) + row * op.shape.width;
  const int target = op.targets[row];
  const int classes = target < 0 ? 0 : op.classes;  // a row without a target has no classes
  // The barriers below come between this read and the write over it.
  const float right_logit = target < 0 ? 0 : static_cast<float>(logits[target]);

  // The sum of exponentials is kept relative to the largest logit so far.
  float top = -FLT_MAX;
  float total = 0;
  float logit_sum = 0;
  for (int column = threadIdx.x * N; column < classes; column += blockDim.x * N) {
    const Floats<N> x = load<T, N>(logits, column);
    const float old_top = top;
#pragma unroll
    for (int i = 0; i < N; ++i) top = column + i < classes ? fmaxf(top, x[i]) : top;
    total = total * __expf(old_top - top) +
            sum_of(each<N>([&](int i) { return column + i < classes ? __expf(x[i] - top) : 0; }));
    logit_sum += sum_of(each<N>([&](int i) { return column + i < classes ? x[i] : 0; }));
  }
  const auto add = [](float a, float b) { return a + b; };
  const float row_top = block_reduce(top, -FLT_MAX, [](float a, float b) { return fmaxf(a, b); });
  const float log_total = row_top + logf(block_reduce(total * __expf(top - row_top), 0, add));
  logit_sum = block_reduce(logit_sum, 0, add);

  const float right_share = 1 - op.smoothing;
  const float wrong_share = op.smoothing / (op.classes - 1);
  if (threadIdx.x == 0) {
    const float mean_logit = right_share * right_logit + wrong_share * (logit_sum - right_logit);
    op.losses[2 * row] = target < 0 ? 0 : log_total - mean_logit;
    op.losses[2 * row + 1] = target < 0 ? 0 : log_total - right_logit;
  }
  for (int column = threadIdx.x * N; column < op.shape.width; column += blockDim.x * N) {
    const Floats<N> x = load<T, N>(logits, column);
    const auto gradient = [&](int i) {
      if (column + i >= classes) return 0.0F;
      return __expf(x[i] - log_total) - (column + i == target ? right_share : wrong_share);
    };
    store<T>(each<N>(gradient), logits, column);
  }
}

}  // namespace

void cross_entropy(const CrossEntropy& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    constexpr int64_t kLeastPacksAThread = 4;
    const int64_t threads = round_up(ceil_div(op.shape.width, N * kLeastPacksAThread), kWarpSize);
    launch(cross_entropy_kernel<T, N>, dim3(op.shape.rows),
           std::min<int64_t>(threads, kMostThreadsARow), op);
  });
}

}  // namespace attend::kernels::cuda

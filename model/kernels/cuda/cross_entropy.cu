// Label-smoothed cross-entropy, and its gradient in place of the logits. The gradient needs the
// whole row's sum first, so the row waits in shared memory: one read and one write. Where it does
// not fit there it is read again, mostly from the L2 cache.

#include "model/kernels/cuda/logits.cuh"

namespace attend::kernels::cuda {
namespace {

// A block a row. A thread reads back only the packs that it put aside itself.
template <class T, int N, bool kOnChip, bool kSampled>
__global__ void __launch_bounds__(kMostThreadsARow, 2) cross_entropy_kernel(const CrossEntropy op) {
  const int64_t row = blockIdx.x;
  T* logits = static_cast<T*>(op.logits) + row * op.shape.width;
  auto* on_chip = static_cast<Stored<T, N>*>(dynamic_shared_memory());
  const int target = op.targets[row];
  const int classes = target < 0 ? 0 : op.columns();  // a row without a target has no classes
  // The barriers below come between this read and the write over it.
  const float right_logit = target < 0 ? 0 : static_cast<float>(logits[target]);

  LogSumExp log_sum;
  float logit_sum = 0;
  for (int column = threadIdx.x * N; column < classes; column += blockDim.x * N) {
    const Stored<T, N> stored = load_stored<T, N>(logits, column);
    if constexpr (kOnChip) on_chip[column / N] = stored;
    const Floats<N> x = widened(stored);
    const Floats<N> times = multiplicities_at<N, kSampled>(op, column);
    with_count<N>(classes - column, [&](int count) {
      log_sum.add(x, count, times);
      logit_sum += sum_of(each<N>([&](int i) { return i < count ? times[i] * x[i] : 0; }));
    });
  }
  const float log_total = log_sum.over_block();
  logit_sum = block_reduce(logit_sum, Add{});

  const float right_share = 1 - op.smoothing;
  const float wrong_share = op.smoothing / (op.classes - 1);
  if (threadIdx.x == 0) {
    const float mean_logit = right_share * right_logit + wrong_share * (logit_sum - right_logit);
    op.losses[2 * row] = target < 0 ? 0 : log_total - mean_logit;
    op.losses[2 * row + 1] = target < 0 ? 0 : log_total - right_logit;
  }
  const float scale = factor_of(op.loss_scale);
  const float scaled_wrong_share = scale * wrong_share;
  for (int column = threadIdx.x * N; column < op.shape.width; column += blockDim.x * N) {
    Floats<N> x{};
    if (column < classes) x = load<T, N>(kOnChip ? dynamic_shared_memory() : logits, column);
    const Floats<N> times = multiplicities_at<N, kSampled>(op, column);
    if (column + N <= classes && (target < column || target >= column + N)) {  // nearly all packs
      store<T>(each<N>([&](int i) {
                 return times[i] * (scale * fast_exp(x[i] - log_total) - scaled_wrong_share);
               }),
               logits, column);
      continue;
    }
    const auto gradient = [&](int i) {
      if (column + i >= classes) return 0.0F;
      const float share = column + i == target ? right_share : wrong_share;
      return times[i] * scale * (fast_exp(x[i] - log_total) - share);
    };
    store<T>(each<N>(gradient), logits, column);
  }
}

// The most that lets two blocks share a multiprocessor, so that one reads while the other writes.
int shared_bytes_for_a_row() {
  constexpr int kForTheReductions = 2048;  // and for what the driver takes of each block
  return device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 2 - kForTheReductions;
}

template <class T, int N, bool kSampled>
void launch_cross_entropy(const CrossEntropy& op) {
  const dim3 blocks(op.shape.rows);
  const int threads = threads_for_row<N>(op.shape.width);
  const size_t row_bytes = op.shape.width * sizeof(T);
  const int room = shared_bytes_for_a_row();
  if (row_bytes > static_cast<size_t>(room)) {
    return launch<cross_entropy_kernel<T, N, false, kSampled>>({blocks, threads}, op);
  }
  // More than 48 KB has to be asked for.
  check_cuda(cudaFuncSetAttribute(cross_entropy_kernel<T, N, true, kSampled>,
                                  cudaFuncAttributeMaxDynamicSharedMemorySize, room));
  launch<cross_entropy_kernel<T, N, true, kSampled>>({blocks, threads, row_bytes}, op);
}

}  // namespace

void cross_entropy(const CrossEntropy& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    with_sampling(op,
                  [&](auto sampled) { launch_cross_entropy<T, N, decltype(sampled)::value>(op); });
  });
}

}  // namespace attend::kernels::cuda

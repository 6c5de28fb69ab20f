// Cross-entropy with the KL divergence from a second pass, and both gradients in place of the
// logits. With d = logits - other logits, log p - log q is d less a constant. So the divergence
// needs only the mean of d under p, and its gradient is p (d - that mean).
//
// Two rows of a large vocabulary would leave no room for a second block in shared memory, so they
// are read twice.

#include "model/kernels/cuda/logits.cuh"

namespace attend::kernels::cuda {
namespace {

// log(sum(exp(x))), and the mean of d under softmax(x), in one pass as LogSumExp does.
class SoftmaxMean {
 public:
  struct Result {
    float log_total;
    float mean;
  };

  template <int N>
  __device__ void add(const Floats<N>& x, const Floats<N>& d, int count, const Floats<N>& times) {
    const float old_top = top_;
#pragma unroll
    for (int i = 0; i < N; ++i) top_ = i < count ? fmaxf(top_, x[i]) : top_;
    const Floats<N> weights =
        each<N>([&](int i) { return i < count ? times[i] * fast_exp(x[i] - top_) : 0; });
    const float shrink = fast_exp(old_top - top_);
    total_ = total_ * shrink + sum_of(weights);
    weighted_ = weighted_ * shrink +
                sum_of(each<N>([&](int i) { return i < count ? weights[i] * d[i] : 0; }));
  }

  // Of what all threads of the block have added. Each must call it.
  __device__ Result over_block() const {
    const float top = block_reduce(top_, Larger{});
    const float shrink = fast_exp(top_ - top);
    const float total = block_reduce(total_ * shrink, Add{});
    return {top + logf(total), block_reduce(weighted_ * shrink, Add{}) / total};
  }

 private:
  float top_ = -FLT_MAX;
  float total_ = 0;
  float weighted_ = 0;
};

// A block a row.
template <class T, int N, bool kSampled>
__global__ void __launch_bounds__(kMostThreadsARow, 2) consistency_kernel(const Consistency op) {
  const int64_t row = blockIdx.x;
  T* logits = static_cast<T*>(op.logits) + row * op.shape.width;
  T* other = static_cast<T*>(op.other_logits) + row * op.shape.width;
  const int target = op.targets[row];
  const int classes = target < 0 ? 0 : op.columns();  // a row without a target has no classes
  // The barriers below come between this read and the write over it.
  const float right_logit = target < 0 ? 0 : static_cast<float>(logits[target]);

  SoftmaxMean softmax;
  LogSumExp other_log_sum;
  float logit_sum = 0;
  for (int column = threadIdx.x * N; column < classes; column += blockDim.x * N) {
    const Floats<N> x = load<T, N>(logits, column);
    const Floats<N> y = load<T, N>(other, column);
    const Floats<N> times = multiplicities_at<N, kSampled>(op, column);
    with_count<N>(classes - column, [&](int count) {
      softmax.add(x, each<N>([&](int i) { return x[i] - y[i]; }), count, times);
      other_log_sum.add(y, count, times);
      logit_sum += sum_of(each<N>([&](int i) { return i < count ? times[i] * x[i] : 0; }));
    });
  }
  const SoftmaxMean::Result first = softmax.over_block();
  const float other_log_total = other_log_sum.over_block();
  logit_sum = block_reduce(logit_sum, Add{});

  const float right_share = 1 - op.smoothing;
  const float wrong_share = op.smoothing / (op.classes - 1);
  if (threadIdx.x == 0) {
    const float mean_logit = right_share * right_logit + wrong_share * (logit_sum - right_logit);
    const float divergence = first.mean - first.log_total + other_log_total;
    op.losses[3 * row] = target < 0 ? 0 : first.log_total - mean_logit + op.weight * divergence;
    op.losses[3 * row + 1] = target < 0 ? 0 : first.log_total - right_logit;
    op.losses[3 * row + 2] = target < 0 ? 0 : divergence;
  }
  const float scale = factor_of(op.loss_scale);
  for (int column = threadIdx.x * N; column < op.shape.width; column += blockDim.x * N) {
    Floats<N> x = load<T, N>(logits, column);
    Floats<N> y = load<T, N>(other, column);
    const Floats<N> times = multiplicities_at<N, kSampled>(op, column);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const float p = fast_exp(x[i] - first.log_total);
      const float q = fast_exp(y[i] - other_log_total);
      const float share = column + i == target ? right_share : wrong_share;
      const bool is_class = column + i < classes;
      x[i] = is_class ? times[i] * scale * (p + op.weight * p * (x[i] - y[i] - first.mean) - share)
                      : 0;
      y[i] = is_class ? times[i] * scale * op.weight * (q - p) : 0;
    }
    store<T>(x, logits, column);
    store<T>(y, other, column);
  }
}

}  // namespace

void consistency(const Consistency& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    const int threads = threads_for_row<N>(op.shape.width);
    with_sampling(op, [&](auto sampled) {
      launch<consistency_kernel<T, N, decltype(sampled)::value>>({dim3(op.shape.rows), threads},
                                                                 op);
    });
  });
}

}  // namespace attend::kernels::cuda

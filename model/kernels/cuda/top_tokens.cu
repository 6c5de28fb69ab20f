// Log-softmax and top-k, which write nothing but the few results.

#include "model/kernels/cuda/logits.cuh"

namespace attend::kernels::cuda {
namespace {

// A logit and its token as one number, which is larger for a larger logit, and among equals for the
// lower token. Every token has one above 0, also if its logit is NaN.
using Rank = unsigned long long;

__device__ Rank rank_of(float logit, int token) {
  const uint32_t bits = __float_as_uint(logit);
  const uint32_t ordered = bits >> 31 != 0 ? ~bits : bits | 1U << 31;
  return Rank{ordered} << 32 | ~static_cast<uint32_t>(token);
}

__device__ int token_of(Rank rank) {
  return static_cast<int>(~static_cast<uint32_t>(rank));
}

// A block a row. Each thread offers the best of its own tokens, and the block takes the best offer.
// Only the thread whose offer was taken looks at its tokens again, for the next best.
template <class T, int N>
__global__ void __launch_bounds__(kMostThreadsARow) top_tokens_kernel(const TopTokens op) {
  const int64_t row = blockIdx.x;
  const T* logits = static_cast<const T*>(op.logits) + row * op.shape.width;
  const int classes = op.classes;
  const auto best_below = [&](Rank limit, auto visit) {
    Rank best = 0;
    for (int column = threadIdx.x * N; column < classes; column += blockDim.x * N) {
      const Floats<N> x = load<T, N>(logits, column);
      with_count<N>(classes - column, [&](int count) {
        visit(x, count);
#pragma unroll
        for (int i = 0; i < N; ++i) {
          const Rank rank = rank_of(x[i], column + i);
          if (i < count && rank <= limit && rank > best) best = rank;
        }
      });
    }
    return best;
  };

  LogSumExp log_sum;
  Rank offer = best_below(~Rank{0}, [&](const Floats<N>& x, int count) { log_sum.add(x, count); });
  const float log_total = log_sum.over_block();
  if (threadIdx.x == 0)
    op.extra_value[row] = static_cast<float>(logits[op.extra_token]) - log_total;
  for (int64_t place = row * op.count; place < (row + 1) * op.count; ++place) {
    if (block_reduce(offer, Larger{}) != offer) continue;
    op.tokens[place] = token_of(offer);
    op.values[place] = static_cast<float>(logits[token_of(offer)]) - log_total;
    offer = best_below(offer - 1, [](const Floats<N>& /*x*/, int /*count*/) {});
  }
}

}  // namespace

void top_tokens(const TopTokens& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<top_tokens_kernel<T, N>>({dim3(op.shape.rows), threads_for_row<N>(op.classes)}, op);
  });
}

}  // namespace attend::kernels::cuda

#pragma once

#include <cfloat>

#include "model/kernels/cuda/grid.cuh"
#include "model/kernels/cuda/ptx.cuh"

// What the kernels share that give a block a row of logits. Its threads take the packs in turn.
namespace attend::kernels::cuda {

inline constexpr int kMostThreadsARow = 512;

template <int N>
int threads_for_row(int64_t width) {
  constexpr int64_t kLeastPacksAThread = 4;
  return std::min<int64_t>(round_up(ceil_div(width, N * kLeastPacksAThread), kWarpSize),
                           kMostThreadsARow);
}

// Calls body(how many of a pack are classes), given how many are left in the row. For all packs but
// the last that is a constant, which spares a test for each logit: these kernels have instructions
// enough to keep a GPU busier than its memory.
template <int N, class Body>
__device__ void with_count(int left, Body body) {
  left >= N ? body(N) : body(left);
}

// What the gradient is multiplied by.
__device__ inline float factor_of(const double* loss_scale) {
  return loss_scale != nullptr ? static_cast<float>(*loss_scale) : 1;
}

__device__ inline float fast_exp(float x) {
  return fast_exp2(x * kLog2E);
}

template <int N>
__device__ Floats<N> ones() {
  return each<N>([](int) { return 1.0F; });
}

// How many times each logit of a pack counts: see CrossEntropy::multiplicities. Without kSampled
// they are constant ones, which the compiler takes out of the products.
template <int N, bool kSampled>
__device__ Floats<N> multiplicities_at(const CrossEntropy& op, int column) {
  if constexpr (kSampled) return load<float, N>(op.multiplicities, column);
  return ones<N>();
}

// Calls body(std::true_type) for a sampled softmax, and else body(std::false_type).
template <class Body>
void with_sampling(const CrossEntropy& op, Body body) {
  op.multiplicities != nullptr ? body(std::true_type()) : body(std::false_type());
}

// log(sum(exp(x))) in one pass: the sum is kept relative to the largest x so far.
class LogSumExp {
 public:
  // Only the first `count` of the pack, if it has more. exp(x[i]) is added times[i] times.
  template <int N>
  __device__ void add(const Floats<N>& x, int count, const Floats<N>& times = ones<N>()) {
    const float old_top = top_;
#pragma unroll
    for (int i = 0; i < N; ++i) top_ = i < count ? fmaxf(top_, x[i]) : top_;
    total_ =
        total_ * fast_exp(old_top - top_) +
        sum_of(each<N>([&](int i) { return i < count ? times[i] * fast_exp(x[i] - top_) : 0; }));
  }

  // Of what all threads of the block have added. Each must call it.
  __device__ float over_block() const {
    const float top = block_reduce(top_, Larger{});
    return top + logf(block_reduce(total_ * fast_exp(top_ - top), Add{}));
  }

 private:
  float top_ = -FLT_MAX;
  float total_ = 0;
};

}  // namespace attend::kernels::cuda

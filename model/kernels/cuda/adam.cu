// The optimizer: the gradient's norm, and Adam with all that reads or writes the same buffers.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// Each block leaves one part. They are summed in a tree, which is exact enough in fp32.
template <int N>
__global__ void __launch_bounds__(kThreads) sum_of_squares_kernel(const SumOfSquares op) {
  const int64_t stride = int64_t{gridDim.x} * kThreads * N;
  float sum = 0;
  for (int64_t index = (blockIdx.x * kThreads + threadIdx.x) * N; index < op.size;
       index += stride) {
    const Floats<N> x = load<float, N>(op.values, index);
    sum += sum_of(each<N>([&](int i) { return x[i] * x[i]; }));
  }
  sum = block_reduce(sum, Add{});
  if (threadIdx.x == 0) op.scratch[blockIdx.x] = sum;
}

__global__ void norm_and_count_kernel(const NormAndCount op) {
  if (threadIdx.x != 0) return;
  const double norm = sqrt(*op.squared_norm) * op.gradient_scale;
  *op.norm = norm;
  if (isfinite(norm)) ++*op.steps;
}

// A thread a pack.
template <int N>
__global__ void __launch_bounds__(kThreads) adam_kernel(const Adam op) {
  const int64_t index = (int64_t{blockIdx.x} * kThreads + threadIdx.x) * N;
  if (index >= op.size) return;
  const Floats<N> gradient = load<float, N>(op.gradients, index);
  store<float>(Floats<N>{}, op.gradients, index);
  if (!isfinite(*op.norm)) return;
  const auto steps = static_cast<float>(*op.steps);
  const float step_size = op.learning_rate / (1 - powf(op.beta1, steps));
  const float unbias = rsqrtf(1 - powf(op.beta2, steps));
  const float excess = op.clip_norm > 0 ? static_cast<float>(*op.norm) / op.clip_norm : 1;
  const float scale = op.gradient_scale / fmaxf(excess, 1);

  Floats<N> m = load<float, N>(op.first_moments, index);
  Floats<N> v = load<float, N>(op.second_moments, index);
  Floats<N> weight = load<float, N>(op.weights, index);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const float g = gradient[i] * scale;
    m[i] = op.beta1 * m[i] + (1 - op.beta1) * g;
    v[i] = op.beta2 * v[i] + (1 - op.beta2) * g * g;
    weight[i] =
        weight[i] * op.weight_factor - step_size * m[i] / (sqrtf(v[i]) * unbias + op.epsilon);
  }
  store<float>(m, op.first_moments, index);
  store<float>(v, op.second_moments, index);
  store<float>(weight, op.weights, index);
  if (op.bf16_weights != nullptr) store<__nv_bfloat16>(weight, op.bf16_weights, index);
  if (op.moving_average == nullptr) return;
  const float new_share = fmaxf(1 / steps, op.least_new_share);
  const Floats<N> mean = load<float, N>(op.moving_average, index);
  store<float>(each<N>([&](int i) { return mean[i] + (weight[i] - mean[i]) * new_share; }),
               op.moving_average, index);
}

// A flat buffer is a matrix of one row. With odd widths, a rank's share may start inside a pack.
template <class Body>
void with_pack_size(const float* start, int64_t size, Body body) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(start) % (kPack * sizeof(float)) == 0;
  with_packing({1, is_aligned ? size : 1, Dtype::kFloat32}, body);
}

}  // namespace

void sum_of_squares(const SumOfSquares& op) {
  with_pack_size(op.values, op.size, [&]<class T, int N>(Packing<T, N>) {
    const int64_t parts = std::min<int64_t>(ceil_div(op.size, kThreads * N), kPartsOfNorm);
    launch<sum_of_squares_kernel<N>>({dim3(parts)}, op);
    totals({.rows = parts, .width = 1, .values = op.scratch, .totals = op.total});
  });
}

void norm_and_count(const NormAndCount& op) {
  launch<norm_and_count_kernel>({dim3(1), kWarpSize}, op);
}

void adam(const Adam& op) {
  with_pack_size(op.weights, op.size, [&]<class T, int N>(Packing<T, N>) {
    launch<adam_kernel<N>>({dim3(ceil_div(op.size, kThreads * N))}, op);
  });
}

}  // namespace attend::kernels::cuda

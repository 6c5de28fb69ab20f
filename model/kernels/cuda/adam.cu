// Adam, which also writes the bf16 copy of the weights.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// A thread a pack.
template <int N>
__global__ void __launch_bounds__(kThreads) adam_kernel(const Adam op) {
  const int64_t index = (int64_t{blockIdx.x} * kThreads + threadIdx.x) * N;
  if (index >= op.size || !isfinite(*op.squared_norm)) return;
  const auto updates = static_cast<float>(*op.updates);
  const float step_size = op.learning_rate / (1 - powf(op.beta1, updates));
  const float unbias = rsqrtf(1 - powf(op.beta2, updates));

  const Floats<N> gradient = load<float, N>(op.gradients, index);
  Floats<N> m = load<float, N>(op.first_moments, index);
  Floats<N> v = load<float, N>(op.second_moments, index);
  Floats<N> weight = load<float, N>(op.weights, index);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const float g = gradient[i] * op.gradient_scale;
    m[i] = op.beta1 * m[i] + (1 - op.beta1) * g;
    v[i] = op.beta2 * v[i] + (1 - op.beta2) * g * g;
    weight[i] -= step_size * m[i] / (sqrtf(v[i]) * unbias + op.epsilon);
  }
  store<float>(m, op.first_moments, index);
  store<float>(v, op.second_moments, index);
  store<float>(weight, op.weights, index);
  if (op.bf16_weights != nullptr) store<__nv_bfloat16>(weight, op.bf16_weights, index);
}

}  // namespace

void adam(const Adam& op) {
  const bool wide = op.size % kPack == 0;
  launch(wide ? adam_kernel<kPack> : adam_kernel<1>,
         dim3(ceil_div(op.size, kThreads * (wide ? kPack : 1))), kThreads, op);
}

}  // namespace attend::kernels::cuda

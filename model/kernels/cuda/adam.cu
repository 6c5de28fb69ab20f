// The optimizer: the gradient's norm, the loss scale, and Adam with all that reads or writes the
// same buffers.

#include "model/kernels/cuda/optimizer.cuh"

namespace attend::kernels::cuda {
namespace {

// Each block leaves one part. They are summed in a tree, which is exact enough in fp32.
template <int N>
__global__ void __launch_bounds__(kThreads) sum_of_squares_kernel(const SumOfSquares op) {
  const int64_t stride = int64_t{gridDim.x} * kThreads * N;
  const float unscale = op.loss_scale != nullptr ? 1 / static_cast<float>(*op.loss_scale) : 1;
  float sum = 0;
  for (int64_t index = (blockIdx.x * kThreads + threadIdx.x) * N; index < op.size;
       index += stride) {
    const Floats<N> scaled = load<float, N>(op.values, index);
    const Floats<N> x = each<N>([&](int i) { return scaled[i] * unscale; });
    if (op.loss_scale != nullptr) store<float>(x, op.values, index);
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

__global__ void update_loss_scale_kernel(const UpdateLossScale op) {
  if (threadIdx.x != 0 || !isfinite(*op.loss)) return;
  const double steps = *op.steps_at_scale + 1;
  const double factor = !isfinite(*op.gradient_norm) ? 0.5 : steps >= op.steps_to_grow ? 2 : 1;
  *op.scale = fmin(fmax(*op.scale * factor, op.least_scale), op.largest_scale);
  *op.steps_at_scale = factor == 1 ? steps : 0;
}

template <int N>
__global__ void __launch_bounds__(kThreads) adam_kernel(const Adam op) {
  const int64_t index = pack_index<N>();
  if (index >= op.size) return;
  // All loads come before the first store, which they could not pass.
  const Floats<N> gradient = load<float, N>(op.gradients, index);
  const Floats<N> weights = load<float, N>(op.weights, index);
  Floats<N> m = load<float, N>(op.first_moments, index);
  Floats<N> v = load<float, N>(op.second_moments, index);
  if (!isfinite(*op.norm)) return store<float>(Floats<N>{}, op.gradients, index);
  const auto steps = static_cast<float>(*op.steps);
  const float step_size = op.learning_rate / (1 - powf(op.beta1, steps));
  const float unbias = rsqrtf(1 - powf(op.beta2, steps));
  const float scale = clipped_scale(op);

  Floats<N> change;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const float g = gradient[i] * scale;
    m[i] = op.beta1 * m[i] + (1 - op.beta1) * g;
    v[i] = op.beta2 * v[i] + (1 - op.beta2) * g * g;
    change[i] = step_size * m[i] / (sqrtf(v[i]) * unbias + op.epsilon);
  }
  store<float>(Floats<N>{}, op.gradients, index);
  store<float>(m, op.first_moments, index);
  store<float>(v, op.second_moments, index);
  move_weights(op, index, weights, change);
}

}  // namespace

void sum_of_squares(const SumOfSquares& op) {
  with_flat_packing(op.values, /*state=*/nullptr, {1, op.size, Dtype::kFloat32},
                    [&]<class T, int N>(Packing<T, N>) {
                      const int64_t parts =
                          std::min<int64_t>(ceil_div(op.size, kThreads * N), kPartsOfNorm);
                      launch<sum_of_squares_kernel<N>>({dim3(parts)}, op);
                      totals({.rows = parts, .width = 1, .values = op.scratch, .totals = op.total});
                    });
}

void norm_and_count(const NormAndCount& op) {
  launch<norm_and_count_kernel>({dim3(1), kWarpSize}, op);
}

void update_loss_scale(const UpdateLossScale& op) {
  launch<update_loss_scale_kernel>({dim3(1), kWarpSize}, op);
}

void adam(const Adam& op) {
  with_flat_packing(op.weights, op.first_moments, {1, op.size, Dtype::kFloat32},
                    [&]<class T, int N>(Packing<T, N>) {
                      launch<adam_kernel<N>>(thread_a_pack<N>(op.size), op);
                    });
}

}  // namespace attend::kernels::cuda

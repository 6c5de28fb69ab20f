// Bias + activation + dropout.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

__device__ float normal_distribution(float x) {
  return 0.5F * erfcf(-0.70710678F * x);
}

__device__ float activate(Activation activation, float x) {
  if (activation == Activation::kRelu) return x < 0 ? 0 : x;  // keeps a NaN
  return x * (activation == Activation::kGelu ? normal_distribution(x) : sigmoid(x));
}

// For ReLU, which works in place, `input` is the output.
__device__ float slope(Activation activation, float input, float bias) {
  if (activation == Activation::kRelu) return input > 0 ? 1 : 0;
  const float x = input + bias;
  if (activation == Activation::kGelu) {
    return normal_distribution(x) + x * 0.39894228F * expf(-0.5F * x * x);
  }
  const float gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads)
    bias_activation_forward_kernel(const BiasActivation op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  if (column >= width) return;
  const Floats<N> bias = load<float, N>(op.bias, column);
  for_slab_rows(op.shape, [&](int64_t row) {
    const Floats<N> x = load<T, N>(op.input, row * width + column) + bias;
    const Floats<N> y = each<N>([&](int i) { return activate(op.activation, x[i]); });
    store<T>(drop(op.dropout, y, row, column), op.output, row * width + column);
  });
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads)
    bias_activation_backward_kernel(const BiasActivation op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  Floats<N> bias_sum{};
  if (column < width) {
    const Floats<N> bias = load<float, N>(op.bias, column);
    for_slab_rows(op.shape, [&](int64_t row) {
      const Floats<N> input = load<T, N>(op.input, row * width + column);
      const Floats<N> outer =
          drop(op.dropout, load<T, N>(op.output_gradient, row * width + column), row, column);
      const Floats<N> gradient =
          each<N>([&](int i) { return outer[i] * slope(op.activation, input[i], bias[i]); });
      store<T>(gradient, op.input_gradient, row * width + column);
      bias_sum = bias_sum + gradient;
    });
  }
  leave_partial_sum(bias_sum, op.scratch.data, width);
}

}  // namespace

void bias_activation_forward(const BiasActivation& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<bias_activation_forward_kernel<T, N>>({slab_grid<N>(op.shape)}, op);
  });
}

void bias_activation_backward(const BiasActivation& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    const dim3 blocks = slab_grid<N>(op.shape);
    launch<bias_activation_backward_kernel<T, N>>({blocks}, op);
    finish_later(op.scratch, 0, blocks.y, op.shape.width, op.bias_gradient);
  });
}

}  // namespace attend::kernels::cuda

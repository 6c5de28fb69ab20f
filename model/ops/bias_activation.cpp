#include "model/ops/bias_activation.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "model/ops/fused.h"
#include "model/ops/project.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& projected, const Parameter& bias, Activation activation) {
  const Tensor x = projected.add(bias.tracked());
  if (activation == Activation::kRelu) return x.relu();
  return activation == Activation::kGelu ? at::gelu(x) : at::silu(x);
}

// Records `output` for autograd, as computed from `projected`. After a ReLU both are one memory.
Tensor with_backward(const Kernels& kernels, const Tensor& output, const Tensor& projected,
                     const Parameter& bias, Activation activation, const Dropout& dropout) {
  return differentiable(output, {projected}, [=, &kernels](const Tensor& gradient) {
    const Tensor dense = gradient.contiguous();
    const Tensor projected_gradient = empty_as(dense);
    const SumScratch scratch = sum_scratch(kernels, dense.size(1), dense);
    kernels.bias_activation->backward({.shape = shape_of(dense),
                                       .activation = activation,
                                       .dropout = dropout.for_kernel(),
                                       .input = projected.data_ptr(),
                                       .bias = bias.value_data(),
                                       .output_gradient = dense.data_ptr(),
                                       .input_gradient = projected_gradient.data_ptr(),
                                       .bias_gradient = bias.gradient_data(),
                                       .scratch = scratch.for_kernel});
    return std::vector{projected_gradient};
  });
}

Tensor fused(const Kernels& kernels, Tensor&& projected, const Parameter& bias,
             Activation activation, const Dropout& dropout) {
  const Tensor output = activation == Activation::kRelu ? projected : empty_as(projected);
  kernels.bias_activation->forward({.shape = shape_of(projected),
                                    .activation = activation,
                                    .dropout = dropout.for_kernel(),
                                    .input = projected.data_ptr(),
                                    .bias = bias.value_data(),
                                    .output = output.data_ptr()});
  return with_backward(kernels, output, projected, bias, activation, dropout);
}

}  // namespace

Tensor bias_activation(const Kernels& kernels, Tensor&& projected, const Parameter& bias,
                       Activation activation, const Dropout& dropout) {
  const timing::Scope scope = timed("bias and activation");
  const Tensor output = kernels.bias_activation ? fused(kernels, readable(kernels, projected), bias,
                                                        activation, dropout)
                                                : dropout(reference(projected, bias, activation));
  return output.to(projected.scalar_type());
}

Tensor project_and_activate(const Kernels& kernels, Shared& x, const WeightAndBias& projection,
                            Activation activation, const Dropout& dropout) {
  const auto& [weight, bias] = projection;
  if (!kernels.relu_in_gemm || !kernels.bias_activation || activation != Activation::kRelu ||
      dropout.active()) {
    return bias_activation(kernels, project(kernels, x, weight), bias, activation, dropout);
  }
  const Tensor output = project(kernels, x, weight, {bias, /*relu=*/true});
  const timing::Scope scope = timed("bias and activation");
  return with_backward(kernels, output, output, bias, activation, dropout);
}

}  // namespace attend::ops

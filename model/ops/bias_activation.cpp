#include "model/ops/bias_activation.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& product, const Parameter& bias, Activation activation) {
  const Tensor x = product.add(bias.tracked());
  if (activation == Activation::kRelu) return x.relu();
  return activation == Activation::kGelu ? at::gelu(x) : at::silu(x);
}

Tensor fused(const Kernels& kernels, const Tensor& product, const Parameter& bias,
             Activation activation, const Dropout& dropout) {
  const Tensor output = activation == Activation::kRelu ? product : empty_as(product);
  kernels.bias_activation->forward({.shape = shape_of(product),
                                    .activation = activation,
                                    .dropout = dropout.for_kernel(),
                                    .input = product.data_ptr(),
                                    .bias = bias.value_data(),
                                    .output = output.data_ptr()});

  return differentiable(output, {product}, [=, &kernels](const Tensor& gradient) {
    const Tensor dense = gradient.contiguous();
    const Tensor product_gradient = empty_as(dense);
    const Tensor scratch = empty_floats({kernels.partial_sums(), dense.size(1)}, dense);
    kernels.bias_activation->backward({.shape = shape_of(dense),
                                       .activation = activation,
                                       .dropout = dropout.for_kernel(),
                                       .input = product.data_ptr(),
                                       .bias = bias.value_data(),
                                       .output_gradient = dense.data_ptr(),
                                       .input_gradient = product_gradient.data_ptr(),
                                       .bias_gradient = bias.gradient_data(),
                                       .scratch = scratch.data_ptr<float>()});
    return std::vector{product_gradient};
  });
}

}  // namespace

Tensor bias_activation(const Kernels& kernels, const Tensor& product, const Parameter& bias,
                       Activation activation, const Dropout& dropout) {
  const timing::Scope scope = timed("bias and activation");
  const bool kernel_drops = kernels.bias_activation && kernels.drops_activations;
  const Tensor output = kernels.bias_activation
                            ? fused(kernels, readable(kernels, product), bias, activation,
                                    kernel_drops ? dropout : Dropout{})
                            : reference(product, bias, activation);
  return (kernel_drops ? output : dropout(output)).to(product.scalar_type());
}

}  // namespace attend::ops

#include "model/ops/project.h"

#include "model/ops/fused.h"
#include "model/ops/product.h"

namespace attend::ops {

Tensor project(const Kernels& kernels, const Tensor& x, const Parameter& weight,
               const Parameter& bias) {
  const timing::Scope scope = timed("projection biases");  // all but the products
  const Tensor input = x.detach();
  const Tensor matrix = weight.operand();
  const Tensor output =
      product(kernels, input, matrix.t(), bias.defined() ? bias.operand() : Tensor());
  return differentiable(output, {x}, [=, &kernels](const Tensor& gradient) {
    accumulate_product(kernels, weight.gradient(), gradient.t(), input);
    if (bias.defined()) bias.gradient().add_(gradient.sum(0, /*keepdim=*/false, at::kFloat));
    return std::vector{product(kernels, gradient, matrix)};
  });
}

}  // namespace attend::ops

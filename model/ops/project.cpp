#include "model/ops/project.h"

#include <ATen/ops/addmm.h>

#include "core/activity.h"
#include "model/ops/autograd.h"

namespace attend::ops {

Tensor project(const Tensor& x, const Parameter& weight, const Parameter& bias) {
  activity::tick();  // every part of the model passes here, forward and backward
  const Tensor input = x.detach();
  const Tensor matrix = weight.operand();
  const Tensor output =
      bias.defined() ? at::addmm(bias.operand(), input, matrix.t()) : input.mm(matrix.t());
  return differentiable(output, {x}, [=](const Tensor& gradient) {
    accumulate_product(weight.gradient(), gradient.t(), input);
    if (bias.defined()) bias.gradient().add_(gradient.sum(0, /*keepdim=*/false, at::kFloat));
    return std::vector{gradient.mm(matrix)};
  });
}

void accumulate_product(Tensor sum, const Tensor& a, const Tensor& b) {
  activity::tick();
  if (a.is_cuda() && a.scalar_type() != at::kFloat) {
    at::addmm_out(sum, sum, a, b, at::kFloat);
  } else {
    // bf16 factors are exact in fp32, so this is what a GPU's mixed product computes.
    sum.addmm_(a.to(at::kFloat), b.to(at::kFloat));
  }
}

}  // namespace attend::ops

#include "model/ops/add_norm.h"

#include <ATen/ops/layer_norm.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

Tensor reference(const Tensor& x, const Branch& branch, const WeightAndBias& norm) {
  Tensor sum = x.to(at::kFloat);
  if (branch.product.defined()) {
    sum = sum.add(branch.dropout(branch.product.add(branch.bias.tracked())));
  }
  if (!norm.weight.defined()) return sum;
  return at::layer_norm(sum, {sum.size(1)}, norm.weight.tracked(), norm.bias.tracked(),
                        kernels::kNormEpsilon);
}

Tensor fused(const Kernels& kernels, const Tensor& x, const Tensor& product, const Parameter& bias,
             const Dropout& dropout, const WeightAndBias& norm) {
  const bool adds = product.defined();
  const bool normalizes = norm.weight.defined();
  const Tensor sum = adds ? product : x;
  const Tensor output = normalizes ? empty_as(x) : sum;
  const Tensor statistics = empty_floats({x.size(0), 2}, x);
  kernels.add_norm->forward({.shape = shape_of(x),
                             .dropout = dropout.for_kernel(),
                             .gain = norm.weight.value_data(),
                             .sum = sum.data_ptr(),
                             .statistics = statistics.data_ptr<float>(),
                             .residual = x.data_ptr(),
                             .branch = data_or_null(product),
                             .bias = bias.value_data(),
                             .shift = norm.bias.value_data(),
                             .output = output.data_ptr()});

  return differentiable(output, {x, product}, [=, &kernels](const Tensor& gradient) {
    const Tensor dense = gradient.contiguous();
    const Tensor sum_gradient = normalizes ? empty_as(dense) : dense;
    const Tensor branch_gradient = adds ? empty_as(dense) : Tensor();
    const Tensor scratch = empty_floats({kernels.partial_sums(), 3, dense.size(1)}, dense);
    kernels.add_norm->backward({.shape = shape_of(dense),
                                .dropout = dropout.for_kernel(),
                                .gain = norm.weight.value_data(),
                                .sum = sum.data_ptr(),
                                .statistics = statistics.data_ptr<float>(),
                                .output_gradient = dense.data_ptr(),
                                .sum_gradient = sum_gradient.data_ptr(),
                                .branch_gradient = data_or_null(branch_gradient),
                                .gain_gradient = norm.weight.gradient_data(),
                                .shift_gradient = norm.bias.gradient_data(),
                                .bias_gradient = bias.gradient_data(),
                                .scratch = scratch.data_ptr<float>()});
    return std::vector{sum_gradient, branch_gradient};
  });
}

}  // namespace

Tensor add_norm(const Kernels& kernels, const Tensor& x, const Branch& branch,
                const WeightAndBias& norm) {
  const timing::Scope scope = timed("add and norm");
  const Tensor output =
      kernels.add_norm ? fused(kernels, readable(kernels, x), readable(kernels, branch.product),
                               branch.bias, branch.dropout, norm)
                       : reference(x, branch, norm);
  return output.to(x.scalar_type());
}

}  // namespace attend::ops

#include "model/ops/project.h"

#include "model/ops/fused.h"
#include "model/ops/gemm.h"

namespace attend::ops {

Tensor project(const Kernels& kernels, const Tensor& x, const Parameter& weight,
               const Parameter& bias) {
  Shared input(x);
  return with_bias_gradient(kernels, project(kernels, input, weight, {bias}), bias);
}

Tensor project(const Kernels& kernels, Shared& x, const Parameter& weight,
               const Epilogue& epilogue) {
  const timing::Scope scope = timed("projection biases");  // all but the GEMMs
  const Tensor input = x.tensor().detach();
  weight.show_input(input);
  const Tensor matrix = weight.compute_value();
  const Tensor bias = epilogue.bias.defined() ? epilogue.bias.compute_value() : Tensor();
  const Tensor output = epilogue.relu ? gemm_with_relu(input, matrix.t(), bias)
                                      : gemm(kernels, input, matrix.t(), bias);
  const bool input_needs_gradient = x.needs_gradient();
  return x.read_into(output, [=, &kernels](const Tensor& gradient, Tensor&& later) -> Tensor {
    Tensor weight_gradient = weight.gradient();
    if (weight.is_trained()) accumulate_gemm(kernels, weight_gradient, gradient.t(), input);
    if (!input_needs_gradient) return {};
    if (!later.defined()) return gemm(kernels, gradient, matrix);
    accumulate_gemm(kernels, later, gradient, matrix);
    return std::move(later);
  });
}

Tensor with_bias_gradient(const Kernels& kernels, const Tensor& x, const Parameter& bias) {
  if (!bias.is_trained()) return x;
  const timing::Scope scope = timed("projection biases");
  return differentiable(x, {x}, [bias, &kernels](const Tensor& gradient) {
    add_bias_gradient(kernels, gradient, bias);
    return std::vector{gradient};
  });
}

void add_bias_gradient(const Kernels& kernels, const Tensor& gradient, const Parameter& bias) {
  if (kernels.column_sums == nullptr) {
    bias.gradient().add_(gradient.sum(0, /*keepdim=*/false, at::kFloat));
    return;
  }
  const Tensor rows = readable_rows(kernels, gradient);
  const SumScratch scratch = sum_scratch(kernels, rows.size(1), rows);
  kernels.column_sums({.shape = shape_of(rows),
                       .values = rows.data_ptr(),
                       .stride = rows.stride(0),
                       .total = bias.gradient_data(),
                       .scratch = scratch.for_kernel});
}

}  // namespace attend::ops

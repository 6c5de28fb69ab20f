#include "model/ops/adam.h"

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/scalar_tensor.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

void reference(const AdamBuffers& buffers, const AdamStep& step) {
  const Tensor g = buffers.gradients.mul(step.gradient_scale);
  const Tensor m = buffers.first_moments.lerp(g, 1 - step.beta1);
  const Tensor v = buffers.second_moments.lerp(g.square(), 1 - step.beta2);
  const auto unbiased = [&](const Tensor& moment, double beta) {
    return moment.div(at::pow(beta, step.updates.to(at::kDouble)).neg().add(1));
  };
  const Tensor direction =
      unbiased(m, step.beta1).div(unbiased(v, step.beta2).sqrt().add(step.epsilon));
  const auto update = [finite = step.squared_norm.isfinite()](const Tensor& old,
                                                              const Tensor& next) {
    old.copy_(next.where(finite, old));
  };
  update(buffers.weights, buffers.weights.sub(direction, step.learning_rate));
  update(buffers.first_moments, m);
  update(buffers.second_moments, v);
}

void fused(const Kernels& kernels, const AdamBuffers& buffers, const AdamStep& step,
           void* bf16_weights) {
  kernels.adam({.size = buffers.weights.numel(),
                .learning_rate = static_cast<float>(step.learning_rate),
                .beta1 = static_cast<float>(step.beta1),
                .beta2 = static_cast<float>(step.beta2),
                .epsilon = static_cast<float>(step.epsilon),
                .gradient_scale = static_cast<float>(step.gradient_scale),
                .squared_norm = step.squared_norm.const_data_ptr<double>(),
                .updates = step.updates.const_data_ptr<int64_t>(),
                .gradients = buffers.gradients.const_data_ptr<float>(),
                .weights = buffers.weights.data_ptr<float>(),
                .first_moments = buffers.first_moments.data_ptr<float>(),
                .second_moments = buffers.second_moments.data_ptr<float>(),
                .bf16_weights = bf16_weights});
}

}  // namespace

void adam(const Kernels& kernels, const AdamBuffers& buffers, const AdamStep& step) {
  const timing::Scope scope = timed("Adam");
  const bool has_copy = buffers.operands.scalar_type() == at::kBFloat16;
  const bool kernel_copies = has_copy && kernels.adam != nullptr && kernels.reads_bf16;
  if (kernels.adam != nullptr) {
    fused(kernels, buffers, step, kernel_copies ? buffers.operands.data_ptr() : nullptr);
  } else {
    reference(buffers, step);
  }
  if (has_copy && !kernel_copies) buffers.operands.copy_(buffers.weights);
}

Tensor sum_of_squares(const Kernels& kernels, const Tensor& values) {
  const timing::Scope scope = timed("Adam");
  if (kernels.sum_of_squares != nullptr) {
    return at::scalar_tensor(kernels.sum_of_squares(values.const_data_ptr<float>(), values.numel()),
                             at::kDouble);
  }
  // A GPU sums in a tree, which is exact enough in fp32, and needs no fp64 copy.
  const auto type = values.is_cuda() ? at::kFloat : at::kDouble;
  return at::linalg_vector_norm(values, 2, std::nullopt, false, type).to(at::kDouble).square();
}

}  // namespace attend::ops

#include "model/ops/adam.h"

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/pow.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

void reference(AdamBuffers& buffers, const AdamStep& step) {
  Tensor g = buffers.gradients.mul(step.gradient_scale);
  if (step.clip_norm > 0) g = g.div(step.norm.div(step.clip_norm).clamp_min(1));
  const Tensor m = buffers.first_moments.lerp(g, 1 - step.beta1);
  const Tensor v = buffers.second_moments.lerp(g.square(), 1 - step.beta2);
  const auto unbiased = [&](const Tensor& moment, double beta) {
    return moment.div(at::pow(beta, step.steps.to(at::kDouble)).neg().add(1));
  };
  const Tensor direction =
      unbiased(m, step.beta1).div(unbiased(v, step.beta2).sqrt().add(step.epsilon));
  const auto update = [finite = step.norm.isfinite()](Tensor& old, const Tensor& next) {
    old.copy_(next.where(finite, old));
  };
  update(buffers.weights, buffers.weights.sub(direction.add(buffers.weights, step.weight_decay),
                                              step.learning_rate));
  update(buffers.first_moments, m);
  update(buffers.second_moments, v);
  if (Tensor& average = buffers.moving_average; average.defined()) {
    const Tensor share =
        step.steps.to(at::kFloat).reciprocal().clamp_min(1 - step.moving_average_decay);
    update(average, average.lerp(buffers.weights, share));
  }
  buffers.gradients.zero_();
}

void fused(const Kernels& kernels, AdamBuffers& buffers, const AdamStep& step, void* bf16_weights) {
  kernels.adam({.size = buffers.weights.numel(),
                .learning_rate = static_cast<float>(step.learning_rate),
                .beta1 = static_cast<float>(step.beta1),
                .beta2 = static_cast<float>(step.beta2),
                .epsilon = static_cast<float>(step.epsilon),
                .gradient_scale = static_cast<float>(step.gradient_scale),
                .clip_norm = static_cast<float>(step.clip_norm),
                .weight_factor = static_cast<float>(1 - step.learning_rate * step.weight_decay),
                .least_new_share = static_cast<float>(1 - step.moving_average_decay),
                .norm = step.norm.const_data_ptr<double>(),
                .steps = step.steps.const_data_ptr<int64_t>(),
                .gradients = buffers.gradients.data_ptr<float>(),
                .weights = buffers.weights.data_ptr<float>(),
                .first_moments = buffers.first_moments.data_ptr<float>(),
                .second_moments = buffers.second_moments.data_ptr<float>(),
                .moving_average = static_cast<float*>(data_or_null(buffers.moving_average)),
                .bf16_weights = bf16_weights});
}

}  // namespace

void adam(const Kernels& kernels, AdamBuffers& buffers, const AdamStep& step) {
  const timing::Scope scope = timed("Adam");
  const bool has_copy = buffers.compute_weights.scalar_type() == at::kBFloat16;
  const bool kernel_copies = has_copy && kernels.adam != nullptr && kernels.reads_bf16;
  if (kernels.adam != nullptr) {
    fused(kernels, buffers, step, kernel_copies ? buffers.compute_weights.data_ptr() : nullptr);
  } else {
    reference(buffers, step);
  }
  if (has_copy && !kernel_copies) buffers.compute_weights.copy_(buffers.weights);
}

void add_squares(const Kernels& kernels, const Tensor& values, Tensor& total) {
  const timing::Scope scope = timed("Adam");
  if (kernels.sum_of_squares == nullptr) {
    // A GPU sums in a tree, which is exact enough in fp32, and needs no fp64 copy.
    const auto type = values.is_cuda() ? at::kFloat : at::kDouble;
    total.add_(
        at::linalg_vector_norm(values, 2, std::nullopt, false, type).to(at::kDouble).square());
    return;
  }
  const Tensor scratch = empty_floats({kernels::kPartsOfNorm}, values);
  kernels.sum_of_squares({values.numel(), values.const_data_ptr<float>(), total.data_ptr<double>(),
                          scratch.data_ptr<float>()});
}

void norm_and_count(const Kernels& kernels, const Tensor& squared_norm, double gradient_scale,
                    Tensor& norm, Tensor& steps) {
  const timing::Scope scope = timed("Adam");
  if (kernels.norm_and_count == nullptr) {
    steps.add_(norm.copy_(squared_norm.sqrt().mul(gradient_scale)).isfinite());
    return;
  }
  kernels.norm_and_count({squared_norm.const_data_ptr<double>(), gradient_scale,
                          norm.data_ptr<double>(), steps.data_ptr<int64_t>()});
}

}  // namespace attend::ops

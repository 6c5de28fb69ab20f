#include "model/ops/adam.h"

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/pow.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

void reference(AdamBuffers& buffers, const AdamStep& step) {
  const Tensor g = clipped_gradients(buffers, step);
  const Tensor m = buffers.first_moments.lerp(g, 1 - step.beta1);
  const Tensor v = buffers.second_moments.lerp(g.square(), 1 - step.beta2);
  const auto unbiased = [&](const Tensor& moment, double beta) {
    return moment.div(at::pow(beta, step.steps.to(at::kDouble)).neg().add(1));
  };
  move_weights(buffers,
               unbiased(m, step.beta1).div(unbiased(v, step.beta2).sqrt().add(step.epsilon)), step);
  assign_unless_skipped(buffers.first_moments, m, step);
  assign_unless_skipped(buffers.second_moments, v, step);
  buffers.gradients.zero_();
}

}  // namespace

void assign_unless_skipped(Tensor& old, const Tensor& next, const AdamStep& step) {
  old.copy_(next.where(step.norm.isfinite(), old));
}

Tensor clipped_gradients(const AdamBuffers& buffers, const AdamStep& step) {
  const Tensor g = buffers.gradients.mul(step.gradient_scale);
  return step.clip_norm > 0 ? g.div(step.norm.div(step.clip_norm).clamp_min(1)) : g;
}

void move_weights(AdamBuffers& buffers, const Tensor& direction, const AdamStep& step) {
  Tensor& weights = buffers.weights;
  assign_unless_skipped(
      weights, weights.sub(direction.add(weights, step.weight_decay), step.learning_rate), step);
  if (Tensor& average = buffers.moving_average; average.defined()) {
    const Tensor share =
        step.steps.to(at::kFloat).reciprocal().clamp_min(1 - step.moving_average_decay);
    assign_unless_skipped(average, average.lerp(weights, share), step);
  }
}

kernels::Adam adam_arguments(const Kernels& kernels, AdamBuffers& buffers, const AdamStep& step) {
  const at::ScalarType compute_type = buffers.compute_weights.scalar_type();
  const bool copies = kernels.reads_16_bits && compute_type != at::kFloat;
  return {.size = buffers.weights.numel(),
          .learning_rate = static_cast<float>(step.learning_rate),
          .beta1 = static_cast<float>(step.beta1),
          .beta2 = static_cast<float>(step.beta2),
          .epsilon = static_cast<float>(step.epsilon),
          .gradient_scale = static_cast<float>(step.gradient_scale),
          .clip_norm = static_cast<float>(step.clip_norm),
          .weight_factor = static_cast<float>(1 - step.learning_rate * step.weight_decay),
          .min_ema_rate = static_cast<float>(1 - step.moving_average_decay),
          .norm = step.norm.const_data_ptr<double>(),
          .steps = step.steps.const_data_ptr<int64_t>(),
          .gradients = buffers.gradients.data_ptr<float>(),
          .weights = buffers.weights.data_ptr<float>(),
          .first_moments = buffers.first_moments.data_ptr<float>(),
          .second_moments = buffers.second_moments.data_ptr<float>(),
          .moving_average = static_cast<float*>(data_or_null(buffers.moving_average)),
          .compute_weights = copies ? buffers.compute_weights.data_ptr() : nullptr,
          .compute_type = dtype_of(compute_type)};
}

void adam(const Kernels& kernels, AdamBuffers& buffers, const AdamStep& step) {
  const timing::Scope scope = timed("Adam");
  if (kernels.adam != nullptr) {
    kernels.adam(adam_arguments(kernels, buffers, step));
  } else {
    reference(buffers, step);
  }
  if (kernels.adam == nullptr || !kernels.reads_16_bits) buffers.refresh_compute_weights();
}

void unscale_and_add_squares(const Kernels& kernels, Tensor& gradients, const Tensor& loss_scale,
                             Tensor& total) {
  const timing::Scope scope = timed("Adam");
  if (kernels.sum_of_squares == nullptr) {
    if (loss_scale.defined()) gradients.div_(loss_scale);
    // A GPU sums in a tree, which is exact enough in fp32, and needs no fp64 copy.
    const auto type = gradients.is_cuda() ? at::kFloat : at::kDouble;
    total.add_(
        at::linalg_vector_norm(gradients, 2, std::nullopt, false, type).to(at::kDouble).square());
    return;
  }
  const Tensor scratch = empty_floats({kernels::kPartsOfNorm}, gradients);
  kernels.sum_of_squares({.size = gradients.numel(),
                          .values = gradients.data_ptr<float>(),
                          .total = total.data_ptr<double>(),
                          .scratch = scratch.data_ptr<float>(),
                          .loss_scale = static_cast<const double*>(data_or_null(loss_scale))});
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

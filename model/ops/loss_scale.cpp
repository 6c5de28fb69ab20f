#include "model/ops/loss_scale.h"

#include <ATen/ops/stack.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

void reference(const Tensor& loss, const Tensor& gradient_norm, Tensor& state) {
  const Tensor steps = state[1].add(1);
  const Tensor factor = steps.ge(kStepsToGrowLossScale)
                            .add(1)
                            .to(at::kDouble)
                            .masked_fill(gradient_norm.isfinite().logical_not(), 0.5);
  const Tensor next = at::stack(
      {state[0].mul(factor).clamp(kLeastLossScale, kLargestLossScale), steps.mul(factor.eq(1))});
  state.copy_(next.where(loss.isfinite(), state));
}

}  // namespace

void update_loss_scale(const Kernels& kernels, const Tensor& loss, const Tensor& gradient_norm,
                       Tensor& state) {
  const timing::Scope scope = timed("Adam");
  if (kernels.update_loss_scale == nullptr) return reference(loss, gradient_norm, state);
  kernels.update_loss_scale({.loss = loss.const_data_ptr<double>(),
                             .gradient_norm = gradient_norm.const_data_ptr<double>(),
                             .least_scale = kLeastLossScale,
                             .largest_scale = kLargestLossScale,
                             .steps_to_grow = kStepsToGrowLossScale,
                             .scale = state.data_ptr<double>(),
                             .steps_at_scale = state.data_ptr<double>() + 1});
}

}  // namespace attend::ops

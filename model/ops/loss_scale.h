#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

// Dynamic loss scaling (Micikevicius et al. 2018). fp16 loses digits below 6e-5, where many
// gradients lie. So backward runs on the loss times a power of two, and the optimizer divides the
// gradients by it again.
namespace attend::ops {

// The loss is a sum over tokens, so a logit's gradient is at most 1, and 2^15 times that still fits
// fp16. The first scale leaves room for gradients that grow 64 times on their way back.
inline constexpr double kFirstLossScale = 1 << 10;
inline constexpr double kLargestLossScale = 1 << 15;
inline constexpr double kLeastLossScale = 1.0 / (1 << 6);
inline constexpr int64_t kStepsToGrowLossScale = 1000;

// `state` is fp64 [2]: the scale, and the steps since it last changed. The scale is halved if the
// gradient's norm is not finite, and doubled after kStepsToGrowLossScale steps in which it was.
// Nothing changes if the loss is not finite either, since no scale would have helped.
//
// All ranks have the same loss and norm, which are fp64 scalars on the device, and so the same
// scale.
void update_loss_scale(const kernels::Kernels& kernels, const at::Tensor& loss,
                       const at::Tensor& gradient_norm, at::Tensor& state);

}  // namespace attend::ops

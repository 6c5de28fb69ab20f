#pragma once

#include <array>

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

// Losses, with the output projection before them. The logits, [tokens, vocabulary], would be the
// step's largest tensor. They are computed a chunk of rows at a time, and each chunk's backward
// runs at once, so that none has to be kept: if the hidden states require a gradient, those of the
// projection are added to, and their own is returned.
namespace attend::ops {

// The paper's smoothed cross-entropy: the target gets 1 - smoothing, and each of the other classes
// an equal share of the rest.
struct OutputLoss {
  WeightAndBias projection;  // the bias may be undefined
  int64_t classes;           // rows of the projection from here on are padding
  at::Tensor targets;        // kNoToken is ignored
  double smoothing;
  at::Tensor scale;  // undefined, or the model's loss_scale(): a factor on the gradients alone
};

// Adds to `sums`, fp64 [2], over the tokens: the smoothed loss, and the negative log-likelihood.
at::Tensor output_loss_and_gradients(const kernels::Kernels& kernels, const at::Tensor& hidden,
                                     const OutputLoss& loss, at::Tensor& sums);

// That loss of the first of two passes, plus `weight` times KL(p ‖ q) between their predictions,
// with gradients through both. Adds to `sums`, fp64 [3]: the whole loss, the first pass's negative
// log-likelihood, and the divergence.
std::array<at::Tensor, 2> consistency_loss_and_gradients(const kernels::Kernels& kernels,
                                                         const std::array<at::Tensor, 2>& hidden,
                                                         const OutputLoss& loss, double weight,
                                                         at::Tensor& sums);

}  // namespace attend::ops

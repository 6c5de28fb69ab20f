#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// The output projection and the paper's smoothed cross-entropy: the target gets 1 - smoothing, and
// each of the other classes an equal share of the rest. Rows of `output` from `classes` on are
// padding, its bias may be undefined, and a target of kNoToken is ignored.
//
// The logits, [tokens, vocabulary], would be the step's largest tensor. They are computed a chunk
// of rows at a time, and each chunk's backward runs at once, so that none has to be kept: if
// `hidden` requires a gradient, those of `output` are added to, and its own is returned.
//
// Adds to `sums`, fp64 [2], over the tokens: the smoothed loss, and the negative log-likelihood.
at::Tensor output_loss_and_gradients(const kernels::Kernels& kernels, const at::Tensor& hidden,
                                     const WeightAndBias& output, int64_t classes,
                                     const at::Tensor& targets, double smoothing, at::Tensor& sums);

}  // namespace attend::ops

#pragma once

#include <ATen/ops/zeros.h>

#include "model/loss/objective.h"
#include "model/transformer.h"

namespace attend {

// fp64 [2]: the smoothed loss and the negative log-likelihood. Backward runs if grad mode is on.
inline at::Tensor loss_and_backward(const Transformer& model, const Inputs& inputs,
                                    double smoothing, const GradientsReady& ready = {}) {
  at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(model.device()));
  Objective(smoothing).forward_backward(model, inputs, sums, ready);
  return sums;
}

}  // namespace attend

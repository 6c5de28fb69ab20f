#pragma once

#include <ATen/ops/zeros.h>

#include "model/ops/output_loss.h"
#include "model/transformer.h"

namespace attend {

// fp64 [2]: the smoothed loss and the negative log-likelihood. Backward runs if grad mode is on.
inline at::Tensor loss_and_backward(const Transformer& model, const Inputs& inputs,
                                    double smoothing, const GradientsReady& ready = {}) {
  at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(model.device()));
  const at::Tensor hidden = model.forward(inputs, ready);
  const at::Tensor gradient = ops::output_loss_and_gradients(
      model.kernels(), hidden,
      {model.output_projection(), model.classes(), inputs.targets(), smoothing}, sums);
  if (hidden.requires_grad()) ops::backpropagate(hidden, gradient);
  return sums;
}

}  // namespace attend

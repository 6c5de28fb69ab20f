#include "train/objective.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>

#include "model/ops/output_loss.h"

namespace attend {

void CrossEntropy::forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                                    const GradientsReady& ready) const {
  const at::Tensor hidden = model.forward(inputs, ready);
  const at::Tensor hidden_gradient =
      ops::output_loss_and_gradients(model.kernels(), hidden, model.output_projection(),
                                     model.classes(), inputs.targets(), smoothing_, sums);
  ops::backpropagate(hidden, hidden_gradient);
}

double negative_log_likelihood(const Transformer& model, const PackedBatch& batch) {
  const at::NoGradGuard no_gradients;
  const Inputs inputs = Inputs(batch).to(model.device());
  at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(model.device()));
  ops::output_loss_and_gradients(model.kernels(), model.forward(inputs), model.output_projection(),
                                 model.classes(), inputs.targets(), /*smoothing=*/0, sums);
  return sums[1].item<double>();
}

}  // namespace attend

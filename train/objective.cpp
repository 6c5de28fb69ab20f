#include "train/objective.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>

#include "model/ops/output_loss.h"

namespace attend {
namespace {

ops::OutputLoss loss_of(const Transformer& model, const Inputs& inputs, double smoothing) {
  return {model.output_projection(), model.classes(), inputs.targets(), smoothing,
          model.loss_scale()};
}

}  // namespace

void CrossEntropy::forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                                    const GradientsReady& ready) const {
  const at::Tensor hidden = model.forward(inputs, ready);
  const at::Tensor hidden_gradient = ops::output_loss_and_gradients(
      model.kernels(), hidden, loss_of(model, inputs, smoothing_), sums);
  ops::backpropagate(hidden, hidden_gradient);
}

void SimCut::forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                              const GradientsReady& ready) const {
  const at::Tensor hidden = model.forward(inputs, ready);
  const at::Tensor cut =
      model.forward(inputs, /*ready=*/{}, {.number = 1, .token_cutoff = token_cutoff_});
  const auto [hidden_gradient, cut_gradient] = ops::consistency_loss_and_gradients(
      model.kernels(), {hidden, cut}, loss_of(model, inputs, smoothing_), weight_, sums);
  ops::backpropagate(cut, cut_gradient);
  ops::backpropagate(hidden, hidden_gradient);  // last, since it sends the gradients off
}

double negative_log_likelihood(const Transformer& model, const PackedBatch& batch) {
  const at::NoGradGuard no_gradients;
  const Inputs inputs = Inputs(batch).to(model.device());
  at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(model.device()));
  ops::output_loss_and_gradients(model.kernels(), model.forward(inputs),
                                 loss_of(model, inputs, /*smoothing=*/0), sums);
  return sums[1].item<double>();
}

}  // namespace attend

#include "model/ops/output_loss.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>

#include "core/base/activity.h"
#include "core/base/arithmetic.h"
#include "model/ops/fused.h"
#include "model/ops/gemm.h"
#include "model/ops/project.h"

namespace attend::ops {
namespace {

Tensor reference(const Kernels& kernels, const Tensor& hidden, const WeightAndBias& output,
                 int64_t classes, const Tensor& targets, double smoothing, Tensor& sums) {
  const Tensor input = hidden.detach().requires_grad_(hidden.requires_grad());
  const Tensor log_p = project(kernels, input, output.weight, output.bias)
                           .narrow(1, 0, classes)
                           .log_softmax(1, at::kFloat);
  const Tensor right = log_p.gather(1, targets.clamp_min(0).to(at::kLong).unsqueeze(1)).squeeze(1);
  const Tensor wrong = log_p.sum(1).sub(right);
  const Tensor smoothed = right.mul(1 - smoothing).add(wrong, smoothing / (classes - 1));
  const Tensor own =
      at::stack({smoothed, right}).mul(targets.ge(0)).sum(1, false, at::kDouble).neg();
  if (input.requires_grad()) backpropagate(own[0], at::ones_like(own[0]));
  sums.add_(own.detach());
  return input.grad();
}

Tensor fused(const Kernels& kernels, const Tensor& hidden, const WeightAndBias& output,
             int64_t classes, const Tensor& targets, double smoothing, Tensor& sums) {
  const int64_t tokens = hidden.size(0);
  const Tensor matrix = output.weight.compute_value();
  const Tensor bias = output.bias.defined() ? output.bias.compute_value() : Tensor();
  const Tensor losses = empty_floats({tokens, 2}, hidden);
  Tensor hidden_gradient = hidden.requires_grad() ? empty_as(hidden) : Tensor();
  const int64_t chunks = ceil_div(tokens, kernels.logit_rows);
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    activity::tick();  // for the watchdog: on a CPU the loss is a quarter of a step
    const auto [first, end] = share_of(tokens, chunk, chunks);
    const Tensor input = hidden.detach().slice(0, first, end);
    const Tensor logits = readable(kernels, gemm(kernels, input, matrix.t(), bias));
    kernels.cross_entropy({.shape = shape_of(logits),
                           .classes = classes,
                           .smoothing = static_cast<float>(smoothing),
                           .targets = targets.const_data_ptr<int32_t>() + first,
                           .logits = logits.data_ptr(),
                           .losses = losses.data_ptr<float>() + 2 * first});
    if (!hidden_gradient.defined()) continue;
    const Tensor logit_gradient = logits.to(input.scalar_type());
    Tensor input_gradient = hidden_gradient.slice(0, first, end);
    Tensor matrix_gradient = output.weight.gradient();
    gemm_into(kernels, input_gradient, logit_gradient, matrix);
    accumulate_gemm(kernels, matrix_gradient, logit_gradient.t(), input);
    if (!bias.defined()) continue;
    add_bias_gradient(kernels, logits, output.bias);
    finish_deferred_sums();  // its parts are as wide as the vocabulary, and too large to keep
  }
  if (kernels.totals != nullptr) {
    kernels.totals({tokens, 2, losses.const_data_ptr<float>(), sums.data_ptr<double>()});
  } else {
    sums.add_(losses.sum(0, /*keepdim=*/false, at::kDouble));
  }
  return hidden_gradient;
}

}  // namespace

Tensor output_loss_and_gradients(const Kernels& kernels, const Tensor& hidden,
                                 const WeightAndBias& output, int64_t classes,
                                 const Tensor& targets, double smoothing, Tensor& sums) {
  const timing::Scope scope = timed("loss");
  return kernels.cross_entropy != nullptr
             ? fused(kernels, hidden, output, classes, targets, smoothing, sums)
             : reference(kernels, hidden, output, classes, targets, smoothing, sums);
}

}  // namespace attend::ops

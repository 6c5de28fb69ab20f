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

// The hidden states of each pass over the batch, or their gradients.
using Passes = std::vector<Tensor>;

Passes reference(const Kernels& kernels, const Passes& hidden, const OutputLoss& loss,
                 double divergence_weight, Tensor& sums) {
  const auto& [projection, classes, targets, smoothing, scale] = loss;
  Passes inputs, log_p;
  for (const Tensor& states : hidden) {
    inputs.push_back(states.detach().requires_grad_(states.requires_grad()));
    log_p.push_back(project(kernels, inputs.back(), projection.weight, projection.bias)
                        .narrow(1, 0, classes)
                        .log_softmax(1, at::kFloat));
  }
  const Tensor right =
      log_p[0].gather(1, targets.clamp_min(0).to(at::kLong).unsqueeze(1)).squeeze(1);
  const Tensor wrong = log_p[0].sum(1).sub(right);
  std::vector losses{right.mul(1 - smoothing).add(wrong, smoothing / (classes - 1)).neg(),
                     right.neg()};
  if (hidden.size() == 2) {
    losses.push_back(log_p[0].exp().mul(log_p[0].sub(log_p[1])).sum(1));
    losses[0] = losses[0].add(losses[2], divergence_weight);
  }
  const Tensor own = at::stack(losses).mul(targets.ge(0)).sum(1, false, at::kDouble);
  if (own.requires_grad()) {
    backpropagate(own[0], scale.defined() ? scale : at::ones_like(own[0]));
  }
  sums.add_(own.detach());
  for (Tensor& input : inputs) input = Tensor(input.grad());
  return inputs;
}

// `kernel` turns each pass's logits of some rows into their gradient, and writes those rows'
// losses.
template <class Kernel>
Passes fused(const Kernels& kernels, const Passes& hidden, const OutputLoss& loss, Tensor& sums,
             Kernel kernel) {
  const auto& [weight, bias] = loss.projection;
  const int64_t tokens = hidden[0].size(0);
  const Tensor matrix = weight.compute_value();
  const Tensor bias_value = bias.defined() ? bias.compute_value() : Tensor();
  const Tensor losses = empty_floats({tokens, sums.numel()}, hidden[0]);
  Passes gradients;
  for (const Tensor& states : hidden) {
    gradients.push_back(states.requires_grad() ? empty_as(states) : Tensor());
  }
  const int64_t chunks = ceil_div(tokens, ceil_div(kernels.logit_rows, std::ssize(hidden)));
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    activity::tick();  // for the watchdog: on a CPU the loss is a quarter of a step
    const auto [first, end] = share_of(tokens, chunk, chunks);
    Passes inputs, logits;
    for (const Tensor& states : hidden) {
      inputs.push_back(states.detach().slice(0, first, end));
      logits.push_back(readable(kernels, gemm(kernels, inputs.back(), matrix.t(), bias_value)));
    }
    kernel(logits, loss.targets.const_data_ptr<int32_t>() + first,
           losses.data_ptr<float>() + sums.numel() * first);
    for (size_t pass = 0; pass < hidden.size() && gradients[pass].defined(); ++pass) {
      const Tensor logit_gradient = logits[pass].to(matrix.scalar_type());
      Tensor input_gradient = gradients[pass].slice(0, first, end);
      Tensor matrix_gradient = weight.gradient();
      gemm_into(kernels, input_gradient, logit_gradient, matrix);
      if (weight.is_trained()) {
        accumulate_gemm(kernels, matrix_gradient, logit_gradient.t(), inputs[pass]);
      }
      if (!bias.is_trained()) continue;
      add_bias_gradient(kernels, logits[pass], bias);
      finish_deferred_sums();  // its parts are as wide as the vocabulary, and too large to keep
    }
  }
  if (kernels.totals != nullptr) {
    kernels.totals({tokens, sums.numel(), losses.const_data_ptr<float>(), sums.data_ptr<double>()});
  } else {
    sums.add_(losses.sum(0, /*keepdim=*/false, at::kDouble));
  }
  return gradients;
}

}  // namespace

Tensor output_loss_and_gradients(const Kernels& kernels, const Tensor& hidden,
                                 const OutputLoss& loss, Tensor& sums) {
  const timing::Scope scope = timed("loss");
  if (kernels.cross_entropy == nullptr) return reference(kernels, {hidden}, loss, 0, sums).front();
  const auto kernel = [&](const Passes& logits, const int32_t* targets, float* losses) {
    kernels.cross_entropy({.shape = shape_of(logits[0]),
                           .classes = loss.classes,
                           .smoothing = static_cast<float>(loss.smoothing),
                           .targets = targets,
                           .logits = logits[0].data_ptr(),
                           .losses = losses,
                           .loss_scale = static_cast<const double*>(data_or_null(loss.scale))});
  };
  return fused(kernels, {hidden}, loss, sums, kernel).front();
}

std::array<Tensor, 2> consistency_loss_and_gradients(const Kernels& kernels,
                                                     const std::array<Tensor, 2>& hidden,
                                                     const OutputLoss& loss, double weight,
                                                     Tensor& sums) {
  const timing::Scope scope = timed("loss");
  const auto kernel = [&](const Passes& logits, const int32_t* targets, float* losses) {
    kernels.consistency({.shape = shape_of(logits[0]),
                         .classes = loss.classes,
                         .smoothing = static_cast<float>(loss.smoothing),
                         .weight = static_cast<float>(weight),
                         .targets = targets,
                         .logits = logits[0].data_ptr(),
                         .other_logits = logits[1].data_ptr(),
                         .losses = losses,
                         .loss_scale = static_cast<const double*>(data_or_null(loss.scale))});
  };
  const Passes both(hidden.begin(), hidden.end());
  const Passes gradients = kernels.consistency == nullptr
                               ? reference(kernels, both, loss, weight, sums)
                               : fused(kernels, both, loss, sums, kernel);
  return {gradients[0], gradients[1]};
}

}  // namespace attend::ops

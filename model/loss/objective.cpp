#include "model/loss/objective.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>

#include "core/base/activity.h"
#include "core/device/flat_tensor.h"
#include "model/ops/deferred_sums.h"
#include "model/ops/fused.h"
#include "model/ops/gemm.h"
#include "model/ops/project.h"

namespace attend {
namespace {

constexpr int64_t kCrossEntropySums = 2;  // the smoothed loss, and the negative log-likelihood
constexpr std::array kDifferentiableOutputs{&ForwardResult::hidden, &ForwardResult::encoder_output,
                                            &ForwardResult::alignment};

// Finite, so that the padding's multiplicity of 0 gives no NaN.
at::Tensor log_multiplicities(const SampledColumns& sample) {
  return sample.multiplicities.clamp_min(1e-30).log();
}

// Returns [2, rows]: the label-smoothed loss and the negative log-likelihood. This is the reference
// for the cross-entropy kernel.
at::Tensor cross_entropy(const Predictions& chunk, double smoothing, int64_t classes,
                         const SampledColumns& sample) {
  at::Tensor log_p = chunk.logits.log_softmax(1);
  const at::Tensor right =
      log_p.gather(1, chunk.targets.clamp_min(0).to(at::kLong).unsqueeze(1)).squeeze(1);
  if (sample.defined()) log_p = log_p.sub(log_multiplicities(sample)).mul(sample.multiplicities);
  const at::Tensor wrong = log_p.sum(1).sub(right);
  return at::stack({right.mul(1 - smoothing).add(wrong, smoothing / (classes - 1)), right}).neg();
}

// Returns x detached from autograd's graph, so that backward stops there and fills its grad().
at::Tensor as_leaf(const at::Tensor& x, bool needs_gradient) {
  return x.defined() ? x.detach().requires_grad_(needs_gradient) : x;
}

// Backward of the output head: adds to the head's gradients, and writes `hidden_gradient`.
void head_backward(const kernels::Kernels& kernels, const OutputHead& head,
                   const at::Tensor& logit_gradient, const at::Tensor& hidden,
                   at::Tensor hidden_gradient) {
  const auto& [weight, bias] = head.projection;
  const at::Tensor rounded = logit_gradient.to(weight.compute_type());
  ops::gemm_into(kernels, hidden_gradient, rounded, weight.compute_value());
  if (weight.is_trained()) {
    at::Tensor weight_gradient = weight.gradient();
    ops::accumulate_gemm(kernels, weight_gradient, rounded.t(), hidden);
  }
  if (!bias.is_trained()) return;
  ops::add_bias_gradient(kernels, logit_gradient, bias);
  ops::finish_deferred_sums();  // its parts are as wide as the vocabulary, and too large to keep
}

}  // namespace

std::vector<std::string> Objective::sum_names() const {
  std::vector<std::string> names{"loss", "nll"};
  for (const auto& [weight, term] : terms_) names.push_back(term->name());
  return names;
}

std::vector<std::string> Objective::side_arrays() const {
  std::vector<std::string> names;
  for (const auto& [weight, term] : terms_)
    std::ranges::copy(term->side_arrays(), std::back_inserter(names));
  return names;
}

void Objective::forward_backward(const Transformer& model, const Inputs& inputs, at::Tensor& sums,
                                 const GradientsReady& ready) const {
  Pass first_pass;
  for (const auto& [weight, term] : terms_) {
    if (const std::optional heads = term->alignment_heads()) first_pass.alignment_heads = heads;
  }
  std::vector passes{model.forward(inputs, ready, first_pass)};
  for (const auto& [weight, term] : terms_) {
    std::optional<Pass> pass = term->second_pass();
    if (!pass) continue;
    pass->number = passes.size();
    passes.push_back(model.forward(inputs, /*ready=*/{}, *pass));
  }
  const std::vector<ForwardResult> gradients =
      add_losses({model.plan(), model.head(), inputs, inputs.targets(), model.loss_scale(),
                  inputs.sampled_columns()},
                 passes, sums);
  // The first pass comes last, since its backward sends the gradients off.
  for (int64_t pass = std::ssize(passes) - 1; pass >= 0 && passes[pass].hidden.requires_grad();
       --pass) {
    std::vector<at::Tensor> outputs;
    std::vector<at::Tensor> output_gradients;
    for (const auto output : kDifferentiableOutputs) {
      if (!(gradients[pass].*output).defined()) continue;
      outputs.push_back(passes[pass].*output);
      output_gradients.push_back(gradients[pass].*output);
    }
    ops::backpropagate(outputs, output_gradients);
  }
}

// Each chunk's logits are made, turned into their gradient, and passed back through the head at
// once.
std::vector<ForwardResult> Objective::add_losses(const Batch& batch,
                                                 std::span<const ForwardResult> passes,
                                                 at::Tensor& sums) const {
  const timing::Scope scope = ops::timed("loss");
  const kernels::Kernels& kernels = batch.plan.kernels;
  const ForwardResult& first = passes.front();
  const bool trains = first.hidden.requires_grad();
  const OutputHead head =
      batch.sample.defined() ? batch.head.restricted_to(batch.sample.pieces, trains) : batch.head;
  const auto& [weight, bias] = head.projection;
  ForwardResult leaves;
  for (const auto output : kDifferentiableOutputs)
    leaves.*output = as_leaf(first.*output, (first.*output).requires_grad());
  const int64_t tokens = first.hidden.size(0);
  const int64_t fused = fused_sums(kernels);
  at::Tensor token_losses = ops::empty_floats({tokens, fused}, first.hidden);
  std::vector<ForwardResult> gradients(passes.size());
  for (ForwardResult& gradient : gradients)
    gradient.hidden = trains ? ops::empty_as(first.hidden) : at::Tensor();

  const int64_t chunks = ceil_div(tokens, ceil_div(batch.plan.logit_rows, std::ssize(passes)));
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    activity::tick();  // for the watchdog: on a CPU the loss is a quarter of a step
    const Range rows = share_of(tokens, chunk, chunks);
    Logits logits;
    for (const ForwardResult& pass : passes) {
      logits.push_back(ops::readable(
          kernels, ops::gemm(kernels, slice(pass.hidden.detach(), rows), weight.compute_value().t(),
                             bias.defined() ? bias.compute_value() : at::Tensor())));
    }
    const Logits unfused = differentiate_unfused(batch, rows, logits, leaves, sums);
    run_kernel(batch, rows, logits, token_losses);
    for (size_t pass = 0; trains && pass < passes.size(); ++pass) {
      if (unfused[pass].defined()) logits[pass].add_(unfused[pass]);
      head_backward(kernels, head, logits[pass], slice(passes[pass].hidden.detach(), rows),
                    slice(gradients[pass].hidden, rows));
    }
  }
  if (batch.sample.defined()) batch.head.add_gradients_of(head, batch.sample.pieces);

  if (fused > 0 && kernels.totals != nullptr) {
    kernels.totals({tokens, fused, token_losses.const_data_ptr<float>(), sums.data_ptr<double>()});
  } else if (fused > 0) {
    sums.slice(0, 0, fused).add_(token_losses.sum(0, /*keepdim=*/false, at::kDouble));
  }
  if (leaves.hidden.grad().defined()) gradients.front().hidden.add_(leaves.hidden.grad());
  if (leaves.encoder_output.defined())
    gradients.front().encoder_output = leaves.encoder_output.grad();
  if (leaves.alignment.defined()) gradients.front().alignment = leaves.alignment.grad();
  return gradients;
}

int64_t Objective::fused_sums(const kernels::Kernels& kernels) const {
  if (!terms_.empty() && terms_.front().term->has_kernel(kernels)) return kCrossEntropySums + 1;
  return kernels.cross_entropy != nullptr ? kCrossEntropySums : 0;
}

// Overwrites each pass's logits with the gradient of the losses that the kernel computes. The
// logits of a pass that the kernel does not read become zero.
void Objective::run_kernel(const Batch& batch, Range rows, Logits& logits,
                           at::Tensor& token_losses) const {
  const int64_t fused = token_losses.size(1);
  const bool has_second = fused > kCrossEntropySums && terms_.front().term->second_pass();
  for (size_t pass = fused == 0 ? 0 : has_second ? 2 : 1; pass < logits.size(); ++pass)
    logits[pass].zero_();
  if (fused == 0) return;
  const kernels::CrossEntropy op{
      .shape = ops::shape_of(logits[0]),
      .classes = batch.head.classes,
      .smoothing = static_cast<float>(label_smoothing_),
      .targets = batch.targets.const_data_ptr<int32_t>() + rows.begin,
      .logits = logits[0].data_ptr(),
      .losses = token_losses.data_ptr<float>() + fused * rows.begin,
      .loss_scale = static_cast<const double*>(ops::data_or_null(batch.loss_scale)),
      .multiplicities = static_cast<const float*>(ops::data_or_null(batch.sample.multiplicities))};
  if (fused == kCrossEntropySums) return batch.plan.kernels.cross_entropy(op);
  terms_.front().term->run_kernel(batch.plan.kernels, op, terms_.front().weight,
                                  has_second ? logits[1].data_ptr() : nullptr);
}

// Computes by autograd the losses that no kernel computes, and adds them to `sums`. Returns their
// gradient for each pass's logits, undefined where there is none. Their gradients for the tensors
// of `forward` accumulate in those tensors' grad().
Objective::Logits Objective::differentiate_unfused(const Batch& batch, Range rows,
                                                   const Logits& logits,
                                                   const ForwardResult& forward,
                                                   at::Tensor& sums) const {
  const int64_t fused = fused_sums(batch.plan.kernels);
  if (fused == sums.numel()) return Logits(logits.size());
  Logits leaves;
  for (const at::Tensor& pass_logits : logits)
    leaves.push_back(as_leaf(pass_logits, forward.hidden.requires_grad()));
  const auto class_logits = [&](size_t pass) {
    if (batch.sample.defined())
      return leaves[pass].to(at::kFloat).add(log_multiplicities(batch.sample));
    return leaves[pass].narrow(1, 0, batch.head.classes).to(at::kFloat);
  };
  Predictions chunk{rows, class_logits(0), {}, slice(batch.targets, rows), forward, batch.inputs};
  const auto sum_of = [&](const at::Tensor& losses) {
    return losses.masked_fill(chunk.targets.lt(0), 0).sum(-1, /*keepdim=*/false, at::kDouble);
  };

  at::Tensor loss = sums.new_zeros({});
  if (fused == 0) {
    const at::Tensor both =
        sum_of(cross_entropy(chunk, label_smoothing_, batch.head.classes, batch.sample));
    loss = both[0];
    sums[1].add_(both[1].detach());
  }
  for (int64_t column = kCrossEntropySums, pass = 0; const auto& [weight, term] : terms_) {
    pass += term->second_pass() ? 1 : 0;
    if (column++ < fused) continue;
    chunk.second_logits = term->second_pass() ? class_logits(pass) : at::Tensor();
    const at::Tensor own = sum_of(term->token_losses(chunk));
    sums[column - 1].add_(own.detach());
    loss = loss.add(own, weight);
  }
  sums[0].add_(loss.detach());
  if (loss.requires_grad())
    ops::backpropagate(loss, batch.loss_scale.defined() ? batch.loss_scale : at::ones_like(loss));
  for (at::Tensor& leaf : leaves) leaf = at::Tensor(leaf.grad());
  return leaves;
}

}  // namespace attend

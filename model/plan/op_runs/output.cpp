#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>

#include <cmath>

#include "core/base/arithmetic.h"
#include "model/loss/consistency.h"
#include "model/loss/objective.h"
#include "model/ops/listed_logits.h"
#include "model/ops/top_tokens.h"
#include "model/plan/op_runs/op_runs.h"
#include "model/plan/op_runs/test_case_inputs.h"

namespace attend::op_runs {

Tensors run_listed_logits(const Kernels& kernels, const OpTestCase& test) {
  const at::NoGradGuard no_gradients;
  TestCaseInputs random(test);
  const int64_t d_model = test.model.d_model, rows = std::min<int64_t>(test.vocabulary_size, 2048);
  const int64_t sentences = test.batch.target.sentences();
  const auto below = [&](int64_t bound, const Shape& shape) {
    return random.floats(shape).abs().mul(1e4).to(at::kLong).remainder(bound);
  };
  constexpr int64_t kLongest = 21;
  Tensor lists = below(rows, {sentences, kLongest});
  lists.masked_fill_(at::arange(kLongest, lists.options()).ge(below(kLongest + 1, {sentences, 1})),
                     -1);
  const WeightAndBias output{random.parameter({rows, d_model}, 1 / std::sqrt(d_model)),
                             test.model.output_bias ? random.parameter({rows}) : Parameter()};
  const Tensor logits = ops::listed_logits(kernels, random.target_activation(d_model), output,
                                           {lists, below(sentences, {test.batch.target.size()})});
  return {logits.clamp_min(-20)};  // so that kNoLogit does not set the scale of the comparison
}

// In two chunks, of so few rows that the reference's copies of all logits stay small.
static Tensors run_loss(int64_t pass_count, const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t tokens = std::min<int64_t>(test.batch.target.size(), 256 / pass_count);
  const ComputePlan plan{.kernels = kernels, .logit_rows = pass_count * ceil_div(tokens, 2)};
  const int64_t d_model = test.model.d_model;
  std::vector<ForwardResult> passes(pass_count);
  for (ForwardResult& pass : passes) pass.hidden = random.activation(tokens, d_model);
  const int64_t rows = (test.vocabulary_size + 8) / 8 * 8;
  ops::WeightAndBias output{random.parameter({rows, d_model}, 1 / std::sqrt(d_model))};
  if (test.model.output_bias) output.bias = random.parameter({rows}, 1);
  // As targets, the decoder's inputs have the rows that count for nothing.
  const Tensor targets = random.inputs().decoder_input().tokens.slice(0, 0, tokens);
  Objective objective(/*label_smoothing=*/0.1);
  if (pass_count == 2) objective.add(1.5, std::make_shared<Consistency>(/*token_cutoff=*/0));
  Tensor sums = random.floats({1 + pass_count}).to(at::kDouble);
  Tensors results = sums.unbind();
  OutputHead head{output, test.vocabulary_size, test.vocabulary_size};
  Objective::Batch batch{plan, head, random.inputs(), targets, random.loss_scale()};
  const auto add_losses = [&] {
    for (const ForwardResult& gradient : objective.add_losses(batch, passes, sums))
      results.push_back(gradient.hidden);
  };
  add_losses();

  // A sampled softmax over every other row: targets, pieces that count 3 times, and one of padding.
  const int64_t columns = rows / 2, kept = std::min<int64_t>(7, columns - 1);
  batch.targets = targets.remainder(kept).masked_fill(targets.lt(0), kNoToken);
  batch.sample = {at::arange(0, rows, 2, targets.options()),
                  at::full({columns}, 3, at::dtype(at::kFloat).device(test.device))};
  batch.sample.multiplicities.slice(0, 0, kept).fill_(1);
  batch.sample.multiplicities.slice(0, -1).zero_();
  head.classes = kept + 3 * (columns - kept - 1);
  add_losses();

  results.push_back(output.weight.gradient());
  if (output.bias.defined()) results.push_back(output.bias.gradient());
  return results;
}

Tensors run_output_loss(const Kernels& kernels, const OpTestCase& test) {
  return run_loss(/*pass_count=*/1, kernels, test);
}

Tensors run_consistency(const Kernels& kernels, const OpTestCase& test) {
  return run_loss(/*pass_count=*/2, kernels, test);
}

Tensors run_top_tokens(const Kernels& kernels, const OpTestCase& test) {
  TestCaseInputs random(test);
  const int64_t width = round_up(test.vocabulary_size + 1, test.seed % 2 == 0 ? 8 : 3);
  const Tensor logits = random.floats({test.batch.target.sentences(), width})
                            .mul(10)
                            .to(test.dtype)
                            .slice(1, 0, test.vocabulary_size);
  const ops::TopTokens top =
      ops::top_tokens(kernels, logits, std::min<int64_t>(1 + test.seed % 12, test.vocabulary_size),
                      /*extra_token=*/1);
  // Tokens with equal logits may come in any order, so their logits are compared, not their ids.
  return {top.values, logits.gather(1, top.tokens), top.extra_value};
}

}  // namespace attend::op_runs

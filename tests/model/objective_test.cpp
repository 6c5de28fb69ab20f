#include "model/loss/objective.h"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "model/loss/consistency.h"
#include "model/loss/guided_alignment.h"
#include "model/plan/op_checks.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

// Reads all that a term can: the logits, a side array, and the output of both stacks.
class EveryInput : public LossTerm {
 public:
  std::string name() const override { return "every_input"; }
  std::vector<std::string> side_arrays() const override { return {"weight"}; }
  at::Tensor token_losses(const Predictions& chunk) const override {
    const at::Tensor match =
        chunk.part_of(chunk.forward.hidden).mv(chunk.forward.encoder_output.mean(0));
    return chunk.logits.logsumexp(1).add(match).mul(
        chunk.part_of(chunk.inputs.side_array("weight")));
  }
};

TEST(Objective, GivesTheGradientsOfAutogradOnTheWholeLogitsInAnyOrderOfTerms) {
  Random random(3);
  PackedBatch batch = random_batch(random, 60, 24, 29);  // of several chunks
  for (int64_t i = 0; i < batch.target.size(); ++i)
    batch.side_arrays["weight"].push_back(random.uniform());
  const Inputs inputs(batch, /*dropout_key=*/5, /*pinned=*/false, {"weight"});
  const auto kl = std::make_shared<Consistency>(0.2);
  const auto every = std::make_shared<EveryInput>();

  const auto plain = random_model(kSmallModel, 29);
  const ForwardResult first = plain->forward(inputs);
  const Predictions all{{0, batch.target.size()},
                        plain->logits(first.hidden),
                        plain->logits(plain->forward(inputs, {}, {1, 0.2}).hidden),
                        inputs.targets(),
                        first,
                        inputs};
  const at::Tensor loss =
      at::cross_entropy_loss(all.logits, all.targets.to(at::kLong), {}, at::Reduction::Sum) +
      2 * kl->token_losses(all).sum() + 0.5 * every->token_losses(all).sum();
  ops::backpropagate(loss, at::ones_like(loss));

  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    for (const bool is_kl_first : {true, false}) {
      Objective objective(/*label_smoothing=*/0);
      if (is_kl_first) objective.add(2, kl);
      objective.add(0.5, every);
      if (!is_kl_first) objective.add(2, kl);
      const auto model = random_model(kSmallModel, 29, kernels);
      at::Tensor sums = at::zeros({4}, at::kDouble);
      objective.forward_backward(*model, inputs, sums);
      EXPECT_LE(largest_difference(std::vector{sums[0], sums[is_kl_first ? 2 : 3],
                                               model->parameters().buffers().gradients},
                                   std::vector{loss, kl->token_losses(all).sum(),
                                               plain->parameters().buffers().gradients}),
                1e-4);
    }
  }
}

TEST(GuidedAlignment, HasTheLossAndGradientsOfTheWholeAttentionMap) {
  Random random(4);
  PackedBatch batch = random_batch(random, 60, 24, 29);
  std::vector<int64_t> sentences, rows, columns;  // of the linked tokens
  for (int64_t i = 0; i < batch.target.sentences(); ++i) {
    for (int64_t row = 0; row < batch.target.length(i); ++row) {
      const int64_t link = random.below(batch.source.length(i) + 1);
      batch.side_arrays[kAlignmentArray].push_back(link);
      if (link > 0) sentences.push_back(i), rows.push_back(row), columns.push_back(link - 1);
    }
  }
  const Inputs inputs(batch, /*dropout_key=*/5, /*pinned=*/false, {kAlignmentArray});
  for (const QkNorm norm : {QkNorm::kOff, QkNorm::kAll}) {
    ModelConfig config = kSmallModel;
    config.qk_norm = norm;
    const auto plain = random_model(config, 29, kernels::Kernels{});
    const ForwardResult whole = plain->forward(inputs, {}, {.keeps_attention_weights = true});
    const at::Tensor linked = whole.attention_weights.back().select(1, 0).index(
        {at::tensor(sentences), at::tensor(rows), at::tensor(columns)});
    const at::Tensor term = linked.add(1e-6).log().sum().neg();
    const at::Tensor loss =
        0.5 * term + at::cross_entropy_loss(plain->logits(whole.hidden),
                                            inputs.targets().to(at::kLong), {}, at::Reduction::Sum);
    ops::backpropagate(loss, at::ones_like(loss));

    Objective objective(/*label_smoothing=*/0);
    objective.add(0.5, std::make_shared<GuidedAlignment>(config));
    const auto model = random_model(config, 29);
    at::Tensor sums = at::zeros({3}, at::kDouble);
    objective.forward_backward(*model, inputs, sums);
    EXPECT_LE(
        largest_difference(std::vector{sums[0], sums[2], model->parameters().buffers().gradients},
                           std::vector{loss, term, plain->parameters().buffers().gradients}),
        1e-4);
  }
}

TEST(OutputHead, RestrictedToSomeRowsGivesTheirLogits) {
  ModelConfig config = kSmallModel;
  config.output_bias = true;
  const auto model = random_model(config, 29);
  model->head().projection.bias.value().normal_();
  const at::Tensor hidden = at::randn({3, config.d_model});
  const at::Tensor rows = at::tensor({28, 0, 7}, at::kLong);
  EXPECT_TRUE(model->head()
                  .restricted_to(rows)
                  .logits(model->kernels(), hidden)
                  .allclose(model->logits(hidden).index_select(1, rows), 1e-5, 1e-5));
}

}  // namespace
}  // namespace attend

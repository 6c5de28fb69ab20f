#include "model/softmax_sample.h"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <set>

#include "model/loss/consistency.h"
#include "model/loss/objective.h"
#include "model/plan/op_checks.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

constexpr int64_t kSampledPieces = 301;

std::vector<bool> targets_of(const PackedBatch& batch) {
  std::vector<bool> is_target(kSampledPieces);
  for (const TokenId id : batch.target.tokens) is_target[id] = true;
  return is_target;
}

// The summed losses and the gradients of one micro-batch, with label smoothing and SimCut.
std::vector<at::Tensor> loss_and_gradients(const PackedBatch& batch,
                                           const std::optional<SoftmaxSample>& sample,
                                           const kernels::Kernels& kernels, double consistency) {
  ModelConfig config = kSmallModel;
  config.output_bias = true;
  const auto model = random_model(config, kSampledPieces, kernels);
  Objective objective(/*label_smoothing=*/0.1);
  if (consistency > 0) objective.add(consistency, std::make_shared<Consistency>(0.2));
  at::Tensor sums = at::zeros({std::ssize(objective.sum_names())}, at::kDouble);
  objective.forward_backward(*model, Inputs(batch, /*dropout_key=*/5, false, {}, sample), sums);
  return {sums, model->parameters().buffers().gradients};
}

TEST(SoftmaxSample, HoldsEveryTargetOnceAndCountsEveryOtherPieceOnceOnAverage) {
  constexpr int kDraws = 2000;
  Random random(1);
  const std::vector<bool> is_target = targets_of(random_batch(random, 6, 9, kSampledPieces));
  std::vector<double> mean(kSampledPieces);
  for (int key = 0; key < kDraws; ++key) {
    const SoftmaxSample sample(is_target, kSampledPieces, /*further=*/50, key);
    const std::span pieces = sample.pieces();
    ASSERT_EQ(std::set(pieces.begin(), pieces.end()).size(), pieces.size());
    ASSERT_GE(sample.width(), std::ranges::count(is_target, true) + 50);
    ASSERT_LT(sample.width(), kSampledPieces);
    for (int64_t column = 0; column < sample.width(); ++column)
      mean[pieces[column]] += sample.multiplicity(column) / kDraws;
    for (TokenId id = 0; id < kSampledPieces; ++id)
      ASSERT_TRUE(!is_target[id] || pieces[sample.column_of(id)] == id);
  }
  for (TokenId id = 0; id < kSampledPieces; ++id)
    EXPECT_NEAR(mean[id], 1, is_target[id] ? 1e-3 : 0.15);
}

TEST(SoftmaxSample, OfAllPiecesIsTheFullSoftmaxAndPaddingChangesNothing) {
  Random random(2);
  const PackedBatch batch = random_batch(random, 6, 9, kSampledPieces);
  const SoftmaxSample all(targets_of(batch), kSampledPieces, /*further=*/1000, /*key=*/1);
  const SoftmaxSample some(targets_of(batch), kSampledPieces, /*further=*/10, /*key=*/1);
  SoftmaxSample padded = some;
  padded.widen_to(1000);
  ASSERT_GT(padded.width(), some.width());
  for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
    for (const double consistency : {0, 2}) {
      const auto of = [&](const std::optional<SoftmaxSample>& sample) {
        return loss_and_gradients(batch, sample, kernels, consistency);
      };
      EXPECT_LE(largest_difference(of(all), of({})), 1e-4);
      EXPECT_LE(largest_difference(of(padded), of(some)), 1e-4);
      EXPECT_GT(largest_difference(of(some), of({})), 1e-3);
    }
  }
}

// A piece that counts twice is two equal rows of a vocabulary that LibTorch scores whole.
TEST(SoftmaxSample, GivesLibTorchsLossOnAVocabularyWithEachDrawnPieceRepeated) {
  constexpr int64_t kTargets = 4, kClasses = 2 * kTableTile - kTargets;
  Random random(3);
  PackedBatch batch = random_batch(random, 6, 9, kTargets);
  std::vector<bool> is_target(kClasses);
  std::fill_n(is_target.begin(), kTargets, true);
  const SoftmaxSample sample(is_target, kClasses, /*further=*/1, /*key=*/7);
  ASSERT_EQ(sample.multiplicity(kTargets), 2);
  const Inputs inputs(batch, {}, false, {}, sample);

  const auto plain = random_model(kSmallModel, kClasses);
  const at::Tensor pieces = inputs.sampled_columns().pieces;
  const at::Tensor logits = plain->logits(plain->forward(inputs).hidden)
                                .index_select(1, at::cat({pieces, pieces.slice(0, kTargets)}));
  // LibTorch spreads its smoothing over the right class too.
  const at::Tensor loss =
      at::cross_entropy_loss(logits, inputs.targets().to(at::kLong), {}, at::Reduction::Sum, -100,
                             0.1 * kClasses / (kClasses - 1));
  ops::backpropagate(loss, at::ones_like(loss));

  const auto model = random_model(kSmallModel, kClasses, kernels::cpu_kernels());
  at::Tensor sums = at::zeros({2}, at::kDouble);
  Objective(/*label_smoothing=*/0.1).forward_backward(*model, inputs, sums);
  EXPECT_LE(largest_difference(std::vector{sums[0], model->parameters().buffers().gradients},
                               std::vector{loss, plain->parameters().buffers().gradients}),
            1e-4);
}

}  // namespace
}  // namespace attend

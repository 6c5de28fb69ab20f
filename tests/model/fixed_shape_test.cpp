#include "model/fixed_shape.h"

#include <gtest/gtest.h>

#include "model/plan/op_checks.h"
#include "tests/support/loss.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

void expect_fills_exactly(const PackedBatch& batch, const BatchShape& shape) {
  const PackedBatch filled = fill_to(shape, batch);
  EXPECT_EQ(filled.source.size(), shape.source_tokens);
  EXPECT_EQ(filled.target.size(), shape.target_tokens);
  EXPECT_LE(filled.shape().longest, shape.longest);
  ASSERT_EQ(filled.source.sentences(), shape.sentences);
  ASSERT_EQ(filled.target.sentences(), shape.sentences);
  for (int64_t pair = 0; pair < shape.sentences; ++pair) {  // a query needs a key
    const BatchShape own = filled.part({pair, pair + 1}).shape();
    EXPECT_EQ(own.source_tokens == 0, own.target_tokens == 0);
  }
}

TEST(FixedShape, IsMetExactlyWithDummiesThatAreNotTooLong) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const int64_t longest = 2 + random.below(trial % 2 == 0 ? 10 : 300);
    const int64_t limit = trial % 3 == 0 ? longest : INT32_MAX;
    const PackedBatch batch = random_batch(random, 1 + random.below(400), longest, 9);
    const BatchShape shape = fixed_shape_for(batch.shape(), limit);
    EXPECT_LE(shape.longest, limit);
    EXPECT_EQ(tightest_for(batch.shape(), {&shape, 1}), shape);
    expect_fills_exactly(batch, shape);
  }
}

TEST(FixedShape, AFewLeaveLittleFillerInBatchesThatWereNotSampled) {
  for (const int64_t sentences : {100, 800}) {  // about 3,125 and 25,000 tokens
    Random random(1);
    std::vector<BatchShape> batches(600);
    for (BatchShape& batch : batches) {
      batch = random_batch(random, sentences + random.below(sentences / 20), 60, 9).shape();
    }
    const std::vector<BatchShape> fixed =
        choose_fixed_shapes(std::span(batches).first(300), {INT32_MAX, 60, INT32_MAX});
    double filled = 0;
    double real = 0;
    for (const BatchShape& batch : std::span(batches).last(300)) {
      const BatchShape shape = tightest_for(batch, fixed).value();
      filled += shape.source_tokens + shape.target_tokens;
      real += batch.source_tokens + batch.target_tokens;
    }
    EXPECT_LE(filled / real, 1.05);
  }
}

TEST(FixedShape, TheFirstHasRoomForAnyPairAndForAllThatIsSmallerThanTheSample) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const int64_t longest = 2 + random.below(trial % 2 == 0 ? 10 : 900);
    const BatchShape sampled =
        random_batch(random, 1 + random.below(300), 1 + random.below(longest), 9).shape();
    const BatchLimits limits{std::max(sampled.source_tokens, sampled.target_tokens), longest,
                             trial % 3 == 0 ? longest : INT32_MAX};
    const BatchShape first = choose_fixed_shapes({&sampled, 1}, limits).front();
    EXPECT_LE(first.longest, limits.length_limit);
    for (const BatchShape& batch :
         {sampled, BatchShape{1, 1, 1, 1}, BatchShape{1, longest, 1, longest},
          BatchShape{1, 1, longest, longest},
          BatchShape{sampled.sentences, sampled.source_tokens, sampled.sentences,
                     sampled.longest}}) {
      EXPECT_TRUE(tightest_for(batch, {&first, 1})) << trial;
    }
    expect_fills_exactly({}, first);
  }
}

TEST(FixedShape, TwoPartsOfABatchAddUpToIt) {
  Random random(1);
  const PackedBatch batch = random_batch(random, 7, 12, 29);
  const auto gradients = [](const std::vector<PackedBatch>& parts) {
    const auto model = random_model(kSmallModel, 29);
    for (const PackedBatch& part : parts)
      loss_and_backward(*model, Inputs(part, /*dropout_key=*/5), 0.1);
    return std::vector{model->parameters().buffers().gradients};
  };
  EXPECT_LE(
      largest_difference(gradients({batch.part({0, 3}), batch.part({3, 7})}), gradients({batch})),
      1e-5);
}

TEST(FixedShape, FillerChangesNeitherLossNorGradients) {
  Random random(1);
  const PackedBatch batch = random_batch(random, 7, 12, 29);
  const PackedBatch earlier_batch = random_batch(random, 5, 6, 29);
  for (const ModelConfig& config : model_variants()) {
    for (const kernels::Kernels& kernels : {kernels::cpu_kernels(), kernels::Kernels{}}) {
      const auto results = [&](const Inputs& inputs) {
        const auto model = random_model(config, 29, kernels);
        return std::vector{loss_and_backward(*model, inputs, 0.1),
                           model->parameters().buffers().gradients};
      };
      // The reference pads each sentence to the limit, which is therefore low.
      BatchShape shape =
          fixed_shape_for(batch.shape(), std::min<int64_t>(32, config.length_limit()));
      shape.sentences += 64;  // so that some stay empty
      Inputs reused(fill_to(shape, earlier_batch), /*dropout_key=*/4);
      reused.assume_longest(shape.longest);
      reused.copy_from(Inputs(fill_to(shape, batch), /*dropout_key=*/5));
      EXPECT_LE(largest_difference(results(reused), results(Inputs(batch, /*dropout_key=*/5))),
                1e-5);
    }
  }
}

}  // namespace
}  // namespace attend

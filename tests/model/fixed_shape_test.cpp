#include "model/fixed_shape.h"

#include <gtest/gtest.h>

#include <set>

#include "model/ops/op_checks.h"
#include "tests/support/loss.h"
#include "tests/support/small_model.h"

namespace attend {
namespace {

TEST(FixedShape, IsMetExactlyWithDummiesThatAreNeitherEmptyNorTooLong) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const int64_t longest = 2 + random.below(trial % 2 == 0 ? 10 : 300);
    const int64_t limit = trial % 3 == 0 ? longest : INT32_MAX;
    const PackedBatch batch = random_batch(random, 1 + random.below(400), longest, 9);
    const FixedShape shape = fixed_shape_for(batch, limit);
    const PackedBatch filled = fill_to(shape, batch);
    EXPECT_LE(shape.longest, limit);
    EXPECT_EQ(filled.source.size(), shape.source_tokens);
    EXPECT_EQ(filled.target.size(), shape.target_tokens);
    for (const PackedSentences& side : {filled.source, filled.target}) {
      EXPECT_EQ(side.sentences(), shape.sentences);
      EXPECT_LE(side.longest(), shape.longest);
      EXPECT_EQ(std::ranges::adjacent_find(side.offsets), side.offsets.end());
    }
  }
}

TEST(FixedShape, ARunMeetsFewShapesAndLittleFiller) {
  for (const int64_t sentences : {100, 800}) {  // about 3,125 and 25,000 tokens
    Random random(1);
    std::set<FixedShape> shapes;
    double filled = 0;
    double real = 0;
    for (int step = 0; step < 300; ++step) {
      const PackedBatch batch =
          random_batch(random, sentences + random.below(sentences / 20), 60, 9);
      filled += shapes.insert(fixed_shape_for(batch, INT32_MAX)).first->target_tokens;
      real += batch.target.size();
    }
    EXPECT_LE(shapes.size(), 64);  // half of what a run may record
    EXPECT_LE(filled / real, 1.04);
  }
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
      const FixedShape shape = fixed_shape_for(batch, config.length_limit());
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

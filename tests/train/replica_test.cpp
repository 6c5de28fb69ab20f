// Runs on three ranks.

#include "train/replica.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/scratch.h"
#include "tests/support/small_model.h"
#include "tests/support/world.h"
#include "train/hardware.h"

namespace attend {
namespace {

TEST(Replica, ANonFiniteUpdateOnOneRankIsSkippedByAllAndLeavesNoTrace) {
  Random random(world().rank());
  const RankBatch batch{.micro_batches = {random_batch(random, 4, 9, 50)},
                        .global_tokens = {60, 60}};
  for (const bool sharded : {false, true}) {
    for (const Precision precision : {Precision::kFp32, Precision::kBf16}) {
      const Config config{.model = kSmallModel,
                          .train = {.precision = precision},
                          .comm = {.shard_optimizer = sharded}};
      const auto weights_after = [&](bool with_a_bad_update) {
        Replica replica(world(), config, 50, at::kCPU);
        replica.initialize();
        const ops::FlatBuffers& buffers = replica.model().parameters().buffers();
        replica.update(1, batch);
        if (with_a_bad_update) {
          if (world().rank() == 1) buffers.gradients[-100].fill_(INFINITY);
          EXPECT_FALSE(std::isfinite(replica.update(2, batch)[2].item<double>()));
        }
        EXPECT_TRUE(std::isfinite(replica.update(3, batch)[2].item<double>()));
        EXPECT_TRUE(buffers.operands.equal(buffers.weights.to(buffers.operands.scalar_type())));
        return buffers.weights;
      };
      EXPECT_TRUE(weights_after(true).equal(weights_after(false)));
    }
  }
}

TEST(Hardware, TwoRanksOnOneGpuAreRefusedWithTheCure) {
  EXPECT_NO_THROW(check_cards_differ({"a", "b", "c"}));
  EXPECT_THAT([] { check_cards_differ({"a", "b", "a"}); },
              is_refused_with("3 ranks on 2 GPU", "comm.backend=mpi"));
}

}  // namespace
}  // namespace attend

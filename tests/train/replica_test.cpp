// Runs on three ranks.

#include "train/replica.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <cmath>

#include "model/ops/muon.h"
#include "tests/support/scratch.h"
#include "tests/support/small_model.h"
#include "tests/support/toy_method.h"
#include "tests/support/world.h"
#include "train/run/preflight.h"

namespace attend {
namespace {

// Copies, with the other ranks' shares.
std::vector<at::Tensor> whole_state(Replica& replica) {
  std::vector<at::Tensor> slots;
  for (const Slot& slot : replica.state()) {
    at::Tensor& whole = slots.emplace_back(at::zeros({replica.partition().layout().size()}));
    slice(whole, slot.range).copy_(slot.values);
    replica.communicator().all_gather(whole, replica.partition());
  }
  return slots;
}

TEST(Replica, AShardedOptimizerHoldsStateForItsShareAlone) {
  const Config config{.model = kSmallModel,
                      .optimizer = {.moving_average = 0.9},
                      .comm = {.shard_optimizer = true}};
  Replica replica(world(), config, method_for(config), token_space(config.model, 50), at::kCPU);
  const Partition& partition = replica.partition();
  int64_t updated = 0;
  for (const Range range : partition.optimizer_ranges()) updated += range.size();
  EXPECT_EQ(3 * updated, partition.layout().size());
  for (const Range bucket : partition.buckets()) {
    for (const Range part : partition.parts_of(bucket)) EXPECT_EQ(3 * part.size(), bucket.size());
  }
  const std::vector<Slot> state = replica.state();
  ASSERT_EQ(state.size(), 4);
  for (const Slot& slot : std::span(state).subspan(1)) {
    EXPECT_NEAR(slot.values.storage().nbytes(), state[0].values.nbytes() / 3.0, 1024) << slot.name;
  }
}

// Between saves a rank has only the 16-bit copy of the other ranks' matrices and tables.
TEST(Replica, ShardingChangesNothingInMixedPrecision) {
  Random random(world().rank());
  const RankBatch batch{.micro_batches = {random_batch(random, 4, 9, 50)},
                        .global_tokens = {60, 60}};
  for (const KernelChoice kernels : {KernelChoice::kAuto, KernelChoice::kReference}) {
    const auto loss_and_weights = [&](bool sharded) {
      Config config{.model = kSmallModel,
                    .optimizer = {.adam_epsilon = 1e-3},
                    .runtime = {.precision = Precision::kFp16, .kernels = kernels},
                    .comm = {.bucket_megabytes = 0.004, .shard_optimizer = sharded}};
      config.model.positions = Positions::kLearned;
      Replica replica(world(), config, method_for(config), token_space(config.model, 50), at::kCPU);
      replica.initialize();
      for (const int64_t step : {1, 2, 3}) replica.step(step, batch, 0.02);
      const double loss = replica.step(4, batch, 0.02).get().sums[0].value;
      const FlatLayout::Entry& last = replica.partition().layout().entries().back();
      return std::pair(loss, replica.state()[0].values.narrow(0, last.offset, last.elements()));
    };
    const auto [loss, weights] = loss_and_weights(true);
    const auto [expected_loss, expected_weights] = loss_and_weights(false);
    EXPECT_NEAR(loss / expected_loss, 1, 1e-3);
    EXPECT_LE(largest_difference({&weights, 1}, {&expected_weights, 1}), 1e-2);
  }
}

TEST(Replica, AnOverflowOnOneRankLowersTheLossScaleOnAll) {
  Random random(world().rank());
  const RankBatch batch{.micro_batches = {random_batch(random, 4, 9, 50)},
                        .global_tokens = {60, 60}};
  for (const bool sharded : {false, true}) {
    const Config config{.model = kSmallModel,
                        .runtime = {.precision = Precision::kFp16},
                        .comm = {.shard_optimizer = sharded}};
    Replica replica(world(), config, method_for(config), token_space(config.model, 50), at::kCPU);
    replica.initialize();
    const StepResult before = replica.step(1, batch, /*learning_rate=*/0).get();
    if (world().rank() == 1) replica.model().parameters().buffers().gradients[70].fill_(INFINITY);
    EXPECT_TRUE(replica.step(1, batch, 0).get().has_overflowed());
    const StepResult after = replica.step(1, batch, 0).get();
    EXPECT_EQ(before.loss_scale, 1024);
    EXPECT_EQ(after.loss_scale, 512);
    EXPECT_NEAR(after.gradient_norm / before.gradient_norm, 1, 1e-3);
    EXPECT_EQ(replica.applied_steps(), 2);
  }
}

TEST(Replica, Fp16GivesEveryObjectiveAndOptimizerTheGradientsOfFp32) {
  Random random(world().rank());
  // As of a large step, in which a token's share of the gradient is far below fp16's range.
  const RankBatch batch{.micro_batches = {random_batch(random, 8, 9, 50)},
                        .global_tokens = {1, 100'000'000}};
  const Config others{.optimizer = {.kind = OptimizerChoice::kMuon}, .loss = {.consistency = 2}};
  for (const TrainingMethod& method : {method_for({}), method_for(others), toy_method()}) {
    const auto two_steps = [&](Precision precision) {
      Replica replica(world(), {.model = kSmallModel, .runtime = {.precision = precision}}, method,
                      token_space({}, 50), at::kCPU);
      replica.initialize();
      const double norm = replica.step(1, batch, 0.01).get().gradient_norm;
      return std::pair(norm, replica.step(1, batch, 0.01).get().sums[0].value);
    };
    const auto [norm, loss] = two_steps(Precision::kFp16);
    const auto [expected_norm, expected_loss] = two_steps(Precision::kFp32);
    EXPECT_NEAR(norm / expected_norm, 1, 5e-3);
    EXPECT_NEAR(loss / expected_loss, 1, 5e-3);
  }
}

TEST(Replica, ANonFiniteStepOnOneRankIsSkippedByAllAndLeavesNoTrace) {
  Random random(world().rank());
  const RankBatch batch{.micro_batches = {random_batch(random, 4, 9, 50)},
                        .global_tokens = {60, 60}};
  using enum OptimizerChoice;
  for (const auto& [optimizer, sharded] : {std::pair(kAdam, false), {kAdam, true}, {kMuon, true}}) {
    for (const Precision precision : {Precision::kFp32, Precision::kBf16}) {
      const Config config{.model = kSmallModel,
                          .optimizer = {.kind = optimizer,
                                        .clip_norm = 0.5,
                                        .weight_decay = 10,
                                        .moving_average = 0.9},
                          .runtime = {.precision = precision},
                          .comm = {.shard_optimizer = sharded}};
      const auto weights_after = [&](bool with_a_bad_step) {
        Replica replica(world(), config, method_for(config), token_space(config.model, 50),
                        at::kCPU);
        replica.initialize();
        const ops::FlatBuffers& buffers = replica.model().parameters().buffers();
        replica.step(1, batch, 1e-3);
        if (with_a_bad_step) {
          if (world().rank() == 1) buffers.gradients[-300].fill_(INFINITY);
          EXPECT_FALSE(std::isfinite(replica.step(2, batch, 1e-3).get().gradient_norm));
        }
        EXPECT_TRUE(std::isfinite(replica.step(3, batch, 1e-3).get().gradient_norm));
        const at::Tensor average = replica.state().back().values;  // waits for the weights
        EXPECT_TRUE(buffers.compute_weights.equal(
            buffers.weights.to(buffers.compute_weights.scalar_type())));
        return at::cat({buffers.weights, average});
      };
      EXPECT_TRUE(weights_after(true).equal(weights_after(false)));
    }
  }
}

TEST(Replica, ClipsDecaysAndAveragesByTheFormulas) {
  Random random(world().rank());
  const RankBatch batch{.micro_batches = {random_batch(random, 4, 9, 50)},
                        .global_tokens = {60, 60}};
  for (const bool sharded : {false, true}) {
    const Config config{.model = kSmallModel,
                        .optimizer = {.adam_beta1 = 0,
                                      .clip_norm = 0.125,
                                      .weight_decay = 3,
                                      .moving_average = 0.6},
                        .comm = {.shard_optimizer = sharded}};
    Replica replica(world(), config, method_for(config), token_space(config.model, 50), at::kCPU);
    replica.initialize();
    at::Tensor average;
    for (const int64_t step : {1, 2, 3}) {
      const at::Tensor before = whole_state(replica)[0];
      EXPECT_GT(replica.step(step, batch, 0.01 / step).get().gradient_norm, 0.2);
      const std::vector<at::Tensor> state = whole_state(replica);
      const at::Tensor& gradient = state[1];  // the first moment, with a beta of 0
      EXPECT_NEAR(gradient.norm().item<double>(), 0.125, 1e-5);
      const at::Tensor direction =
          gradient.div(state[2].div(1 - std::pow(0.98, step)).sqrt().add(1e-9));
      const at::Tensor weights = before.sub(direction.add(before, 3), 0.01 / step);
      average = step == 1 ? weights : average.lerp(weights, step == 2 ? 0.5 : 0.4);
      EXPECT_LE(largest_difference(std::array{state[0], state[3]}, std::array{weights, average}),
                1e-5);
    }
  }
}

TEST(Replica, RowsThatLeaveEarlyChangeNoWeight) {
  constexpr int64_t kVocabulary = 400;  // so large that each rank owns some of its rows
  RankBatch batch{.global_tokens = {60, 60}, .holds_token = std::vector<bool>(kVocabulary)};
  for (int rank = 0; rank < world().size(); ++rank) {
    Random random(rank);
    const PackedBatch pairs = random_batch(random, 4, 9, kVocabulary);
    for (const TokenId token : pairs.source.tokens) batch.holds_token[token] = true;
    for (const TokenId token : pairs.target.tokens) batch.holds_token[token] = true;
    if (rank == world().rank()) batch.micro_batches = {pairs, pairs};
  }
  RankBatch unknown = batch;
  unknown.holds_token.clear();
  RankBatch wrong = batch;
  wrong.holds_token.flip();
  for (const bool sharded : {false, true}) {
    Config config{.model = kSmallModel, .optimizer = {.adam_beta1 = 0}};
    config.model.pad_token = PadToken::kStart;
    config.comm = {.bucket_megabytes = 0.002, .shard_optimizer = sharded};
    const auto gradients = [&](const RankBatch& given) {
      Replica replica(world(), config, method_for(config), token_space(config.model, kVocabulary),
                      at::kCPU);
      replica.initialize();
      replica.step(1, given, 1e-3);
      return whole_state(replica)[1];  // the first moment, with a beta of 0
    };
    const at::Tensor expected = gradients(unknown);
    EXPECT_LE(gradients(batch).sub(expected).abs().max().item<double>(), 1e-6);
    EXPECT_GT(gradients(wrong).sub(expected).abs().max().item<double>(), 1e-3);
  }
}

// Newton-Schulz iterations act on each singular value alone, so this takes them by an SVD, in fp64.
at::Tensor muons_direction(const at::Tensor& momentum, MuonIterations iterations) {
  auto [u, s, v] = at::linalg_svd(momentum, /*full_matrices=*/false);
  s = s.div(s.norm());
  const auto iterate = [&s = s](double a, double b, double c) {
    s = s.mul(a).add(s.pow(3), b).add(s.pow(5), c);
  };
  if (iterations == MuonIterations::kFive) {
    for (int i = 0; i < 5; ++i) iterate(3.4445, -4.7750, 2.0315);
  } else {
    for (const auto& [a, b, c] : ops::kThreeIterations) iterate(a, b, c);
  }
  return u.mul(s).mm(v).mul(0.2 * std::sqrt(std::max(momentum.size(0), momentum.size(1))));
}

// A twin without momentum or a learning rate keeps each step's clipped gradient as its first
// moment.
TEST(Replica, MuonAndTheEmbeddingsRateGoByTheirFormulas) {
  constexpr double kRate = 0.01, kDecay = 3, kMomentum = 0.8, kEmbeddingScale = 2.5;
  Random random(world().rank());
  for (const auto& [sharded, kernels, iterations] :
       {std::tuple(false, KernelChoice::kReference, MuonIterations::kThree),
        {true, KernelChoice::kFused, MuonIterations::kFive}}) {
    const Config config{.model = kSmallModel,
                        .optimizer = {.kind = OptimizerChoice::kMuon,
                                      .embedding_lr_scale = kEmbeddingScale,
                                      .muon_momentum = kMomentum,
                                      .muon_iterations = iterations,
                                      .adam_epsilon = 1e-5,
                                      .clip_norm = 0.125,
                                      .weight_decay = kDecay},
                        .runtime = {.kernels = kernels},
                        .comm = {.shard_optimizer = sharded}};
    const Config plain{.model = kSmallModel,
                       .optimizer = {.adam_beta1 = 0, .clip_norm = 0.125},
                       .comm = config.comm};
    Replica replica(world(), config, method_for(config), token_space(config.model, 50), at::kCPU);
    Replica twin(world(), plain, method_for(plain), token_space(plain.model, 50), at::kCPU);
    replica.initialize();
    const FlatLayout& layout = replica.partition().layout();
    const at::Tensor m = at::zeros({layout.size()}, at::kDouble);
    const at::Tensor v = m.clone();
    for (const int64_t step : {1, 2, 3}) {
      const RankBatch batch{.micro_batches = {random_batch(random, 8, 9, 50)},
                            .global_tokens = {60, 60}};
      const at::Tensor weights = whole_state(replica)[0].to(at::kDouble);
      twin.model().parameters().buffers().weights.copy_(weights);
      twin.step(step, batch, /*learning_rate=*/0);
      replica.step(step, batch, kRate);
      const at::Tensor gradients = whole_state(twin)[1].to(at::kDouble);
      for (const auto& entry : layout.entries()) {
        const auto own = [&](const at::Tensor& flat) {
          return flat.narrow(0, entry.offset, entry.elements()).view(entry.shape);
        };
        const at::Tensor g = own(gradients);
        at::Tensor direction;
        if (entry.role == ParameterRole::kMatrix) {
          direction = muons_direction(g.add(own(m).mul_(kMomentum).add_(g), kMomentum), iterations);
        } else {
          const at::Tensor mean = own(m).lerp_(g, 0.1).div(1 - std::pow(0.9, step));
          const at::Tensor square = own(v).lerp_(g.square(), 0.02).div(1 - std::pow(0.98, step));
          direction = mean.div(square.sqrt().add(1e-5));
        }
        const double scale = entry.role == ParameterRole::kEmbedding ? kEmbeddingScale : 1;
        own(weights).sub_(direction.add(own(weights), kDecay), kRate * scale);
      }
      EXPECT_LE(whole_state(replica)[0].sub(weights).abs().max().item<double>(), kRate * 1e-3);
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

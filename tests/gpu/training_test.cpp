// Training on a GPU against training on the CPU. The pack runs the suite Ranks on two ranks too.

#include "model/plan/op_checks.h"
#include "tests/gpu/gpu_fixture.h"
#include "tests/support/collectives.h"
#include "tests/support/small_model.h"
#include "tests/support/toy_method.h"
#include "train/replica.h"

namespace attend {
namespace {

class Training : public GpuTest {
 protected:
  static constexpr int64_t kSteps = 6;

  // Every rank draws all micro-batches, as it must know their tokens, and keeps its own two.
  static RankBatch dealt_batch(Random& random) {
    RankBatch batch{.global_tokens = {200, 200},
                    .holds_token = std::vector<bool>(300),
                    .is_target = std::vector<bool>(300)};
    for (int part = 0; part < 2 * world().size(); ++part) {
      const PackedBatch pairs = random_batch(random, 9, 20, 300);
      for (const TokenId token : pairs.source.tokens) batch.holds_token[token] = true;
      for (const TokenId token : pairs.target.tokens)
        batch.holds_token[token] = batch.is_target[token] = true;
      if (part / 2 == world().rank()) batch.micro_batches.push_back(pairs);
    }
    return batch;
  }

  // The loss and the gradient's norm of some steps of two micro-batches each.
  static at::Tensor train(const Config& config, at::Device on,
                          const std::optional<TrainingMethod>& method = {},
                          double rate_a_step = 5e-7) {
    set_math_mode(config.runtime);
    Replica replica(world(), config, method.value_or(method_for(config)),
                    token_space(config.model, 300), on);
    replica.initialize();
    // Some batches will be too large for these graphs, and are then cut in two.
    const std::array sample{BatchShape{7, 70, 70, 20}};
    EXPECT_TRUE(replica.capture_graphs(
        choose_fixed_shapes(sample, {100, 20, config.model.length_limit()})));
    Random random(0);
    const at::Tensor results = at::zeros({kSteps, 3}, at::kDouble);
    for (int64_t step = 1; step <= results.size(0); ++step) {
      const RankBatch batch = dealt_batch(random);
      const bool samples = config.loss.sampled_softmax > 0 && step < kSteps;
      const StepResult result = replica.step(step, batch, rate_a_step * step, samples).get();
      results[step - 1][0].fill_(result.sums[0].value);
      results[step - 1][1].fill_(result.sums[1].value);
      results[step - 1][2].fill_(result.gradient_norm);
    }
    return results;
  }

  static Config small_config() {
    return {
        .model = {.encoder_layers = 2, .decoder_layers = 2, .d_model = 64, .d_ff = 128, .heads = 2},
        .data = {.batch_tokens = 200},
        .runtime = {.precision = Precision::kFp32, .kernels = KernelChoice::kFused},
        .comm = {.timeout_seconds = 60, .bucket_megabytes = 0.1}};
  }

  static double relative_difference(const at::Tensor& found, const at::Tensor& expected) {
    return found.div(expected).sub(1).abs().max().item<double>();
  }

  double difference_from_cpu(const Config& config) const {
    Config plain = small_config();
    plain.model = config.model;
    return relative_difference(train(config, device), train(plain, at::kCPU));
  }

  std::vector<Precision> mixed_precisions() const {
    if (has_bf16()) return {Precision::kFp16, Precision::kBf16};
    return {Precision::kFp16};
  }
};

using Ranks = Training;

TEST_F(Ranks, NcclCollectives) {
  const auto communicator = make_nccl_communicator(world());
  expect_collectives_work(*communicator, {device});
  expect_reducer_works(*communicator, {device});
}

TEST_F(Ranks, MpiCollectivesThroughHostMemory) {
  const auto communicator = make_mpi_communicator(world());
  expect_collectives_work(*communicator, {device});
  expect_reducer_works(*communicator, {device});
}

TEST_F(Ranks, TrainAsOnCpuWithEveryBackEndAndOptimizer) {
  const at::Tensor expected = train(small_config(), at::kCPU);
  for (const int variant : {0, 3, 5, 6}) {  // which hold each pair of the three choices
    Config config = small_config();
    config.runtime.cuda_graphs = (variant & 1) != 0;
    config.comm.shard_optimizer = (variant & 2) != 0;
    config.comm.backend = (variant & 4) != 0 ? Backend::kMpi : Backend::kNccl;
    EXPECT_LE(relative_difference(train(config, device), expected), 2e-3) << variant;
  }
}

TEST_F(Ranks, MixedPrecisionFollowsFp32) {
  for (const Precision precision : mixed_precisions()) {
    Config config = small_config();
    config.runtime.precision = precision;
    config.comm.shard_optimizer = true;
    config.comm.wire = precision == Precision::kBf16 ? WireFormat::kBf16 : WireFormat::kFp32;
    EXPECT_LE(difference_from_cpu(config), 3e-2);
  }
}

TEST_F(Ranks, AnotherObjectiveAndOptimizerRunSharded) {
  Config config = small_config();
  const at::Tensor expected = train(config, at::kCPU, toy_method());
  config.comm.shard_optimizer = true;
  EXPECT_LE(relative_difference(train(config, device, toy_method()), expected), 2e-3);
}

// The last step has the full softmax, and so other graphs.
TEST_F(Ranks, WithASampledSoftmaxAsOnCpu) {
  Config config = small_config();
  config.model.output_bias = true;
  config.loss.sampled_softmax = 1;
  for (const double consistency : {0, 3}) {
    config.loss.consistency = consistency;
    config.runtime.precision = Precision::kFp32;
    const at::Tensor expected = train(config, at::kCPU);
    EXPECT_LE(relative_difference(train(config, device), expected), 2e-3);
    config.runtime.precision = mixed_precisions().front();
    EXPECT_LE(relative_difference(train(config, device), expected), 3e-2);
  }
}

TEST_F(Training, WithSimCutMuonRotaryPositionsAndQkNormAsOnCpu) {
  Config config = small_config();
  config.model.rotary = true;
  config.model.qk_norm = QkNorm::kAll;
  config.optimizer.kind = OptimizerChoice::kMuon;
  config.optimizer.embedding_lr_scale = 3;
  config.loss.consistency = 3;
  config.loss.token_cutoff = 0.2;
  constexpr double kRateAStep = 1e-4;  // enough for the optimizer to show in the loss
  const at::Tensor expected = train(config, at::kCPU, {}, kRateAStep);
  EXPECT_LE(relative_difference(train(config, device, {}, kRateAStep), expected), 2e-3);
  for (const Precision precision : mixed_precisions()) {
    config.runtime.precision = precision;
    EXPECT_LE(relative_difference(train(config, device, {}, kRateAStep), expected), 3e-2);
  }
}

TEST_F(Training, TheManualsLayerKindAndLossTermAsOnCpu) {
  Config config = small_config();
  config.model.decoder_kind = "average";
  config.loss.extra_losses = {{"z_loss", 0.1}};
  EXPECT_LE(relative_difference(train(config, device), train(config, at::kCPU)), 2e-3);
}

TEST_F(Training, EveryVariantAsOnCpu) {
  for (const ModelConfig& model : model_variants()) {
    Config config = small_config();
    config.model = model;
    EXPECT_LE(difference_from_cpu(config), 2e-3);
  }
}

TEST_F(Training, MixedPrecisionFollowsFp32WithEitherAttentionAndWithEveryOption) {
  for (const Precision precision : mixed_precisions()) {
    Config config = small_config();
    config.runtime.precision = precision;
    config.runtime.attention = AttentionChoice::kLibrary;
    EXPECT_LE(difference_from_cpu(config), 3e-2);
    config.runtime.attention = AttentionChoice::kAttend;
    config.model.norm = NormPlace::kPre;
    config.model.attention_window = 3;
    config.model.attention_dropout = config.model.activation_dropout = 0.2;
    config.model.output_bias = true;
    EXPECT_LE(difference_from_cpu(config), 3e-2);
  }
}

TEST_F(Training, Tf32FollowsFp32) {
  if (!has_bf16()) GTEST_SKIP() << "this card has no tf32";
  Config config = small_config();
  config.runtime.precision = Precision::kTf32;
  EXPECT_LE(difference_from_cpu(config), 5e-3);
}

TEST_F(Training, DeterministicRunsGiveTheSameBits) {
  Config config = small_config();
  config.runtime.precision = Precision::kAuto;
  config.runtime.deterministic = true;
  EXPECT_TRUE(train(config, device).equal(train(config, device)));
}

}  // namespace
}  // namespace attend

// What needs a GPU, real or simulated. Runs alone, or under mpirun with one GPU a rank or all on
// one card.

#include "core/device/gpu.h"

#include "core/device/precision.h"
#include "decode/translator.h"
#include "model/kernel_choice.h"
#include "tests/support/collectives.h"
#include "tests/support/numbered_vocabulary.h"
#include "tests/support/rescoring.h"
#include "tests/support/small_model.h"
#include "tests/support/toy_method.h"
#include "tests/support/trials.h"
#include "train/replica.h"

namespace attend {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu::count() == 0) GTEST_SKIP() << "no GPU";
    if (world().local_size() > gpu::count()) {
      // NCCL refuses two ranks on one card, unless it takes them for two hosts.
      setenv("NCCL_HOSTID", fmt::format("rank-{}", world().rank()).c_str(), 1);
      setenv("NCCL_SOCKET_IFNAME", "lo", 1);
      setenv("NCCL_IB_DISABLE", "1", 1);
    }
    static const at::Device claimed = [] {
      const auto index = static_cast<c10::DeviceIndex>(world().local_rank() % gpu::count());
      gpu::use(index);
      return at::Device(at::kCUDA, index);
    }();
    device = claimed;
    set_math_mode({});  // an earlier test may have left another
  }

  // Every rank draws all micro-batches, as it must know their tokens, and keeps its own two.
  static RankBatch dealt_batch(Random& random) {
    RankBatch batch{.global_tokens = {200, 200}, .holds_token = std::vector<bool>(300)};
    for (int part = 0; part < 2 * world().size(); ++part) {
      const PackedBatch pairs = random_batch(random, 9, 20, 300);
      for (const TokenId token : pairs.source.tokens) batch.holds_token[token] = true;
      for (const TokenId token : pairs.target.tokens) batch.holds_token[token] = true;
      if (part / 2 == world().rank()) batch.micro_batches.push_back(pairs);
    }
    return batch;
  }

  // The loss and the gradient's norm of some steps of two micro-batches each.
  static at::Tensor train(const Config& config, at::Device on,
                          const std::optional<TrainingMethod>& method = {},
                          double rate_a_step = 5e-7) {
    set_math_mode(config.train);
    Replica replica(world(), config, method.value_or(method_for(config.train)), 300, on);
    replica.initialize();
    Random random(0);
    const at::Tensor results = at::zeros({12, 3}, at::kDouble);
    for (int64_t step = 1; step <= results.size(0); ++step) {
      const RankBatch batch = dealt_batch(random);
      const StepResult result = replica.step(step, batch, rate_a_step * step).get();
      results[step - 1][0].fill_(result.sums[0].value);
      results[step - 1][1].fill_(result.sums[1].value);
      results[step - 1][2].fill_(result.gradient_norm);
    }
    return results;
  }

  static Config small_config() {
    return {
        .model = {.encoder_layers = 2, .decoder_layers = 2, .d_model = 64, .d_ff = 128, .heads = 2},
        .train = {.precision = Precision::kFp32, .kernels = KernelChoice::kFused},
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

  at::Device device = at::kCPU;
};

TEST_F(Gpu, KernelsMatchTheirReferences) {
  for (const OpCheck& check : all_op_checks()) {
    EXPECT_GT(expect_op_matches_reference(check, kernels::cuda_kernels(), device, 24), 0)
        << check.name;
  }
}

TEST_F(Gpu, AttentionKernelsMatchTheirReferenceAtEveryHeadSize) {
  const OpCheck& check = *std::ranges::find(all_op_checks(), "attention", &OpCheck::name);
  for (uint64_t seed = 0; seed < 16; ++seed) {
    const Trial trial = attention_trial(seed, device);
    EXPECT_EQ(self_attention_path(kernels::cuda_kernels(), trial.model, trial.dtype),
              ops::AttentionPath::kFused);
    EXPECT_LE(check.difference(kernels::cuda_kernels(), trial), trial.tolerance())
        << "seed " << seed;
  }
}

TEST_F(Gpu, SelfCheckPassesAtThePapersSizes) {
  for (const ModelConfig& model :
       {ModelConfig{}, ModelConfig{.d_model = 1024, .d_ff = 4096, .heads = 16}}) {
    for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
      FastPaths paths{kernels::cuda_kernels(), /*graphs=*/true};
      for (const auto& [name, passed, detail] :
           check_fast_paths(world(), trial_for(model, 37'000, device, dtype), paths)) {
        EXPECT_TRUE(passed) << name << " in " << dtype << ": " << detail;
      }
    }
  }
}

TEST_F(Gpu, NcclCollectives) {
  const auto communicator = make_nccl_communicator(world());
  expect_collectives_work(*communicator, {device});
  expect_reducer_works(*communicator, {device});
}

TEST_F(Gpu, MpiCollectivesThroughHostMemory) {
  const auto communicator = make_mpi_communicator(world());
  expect_collectives_work(*communicator, {device});
  expect_reducer_works(*communicator, {device});
}

TEST_F(Gpu, TrainsAsOnCpuWithEveryBackEndAndOptimizer) {
  for (int variant = 0; variant < 8; ++variant) {
    Config config = small_config();
    config.train.cuda_graphs = (variant & 1) != 0;
    config.comm.shard_optimizer = (variant & 2) != 0;
    config.comm.backend = (variant & 4) != 0 ? Backend::kMpi : Backend::kNccl;
    SCOPED_TRACE(variant);
    EXPECT_LE(difference_from_cpu(config), 2e-3);
  }
}

TEST_F(Gpu, AnotherObjectiveAndOptimizerRunOnEveryBackEnd) {
  Config config = small_config();
  const at::Tensor expected = train(config, at::kCPU, toy_method());
  config.comm.shard_optimizer = true;
  EXPECT_LE(relative_difference(train(config, device, toy_method()), expected), 2e-3);
}

TEST_F(Gpu, TrainsWithSimCutMuonRotaryPositionsAndQkNormAsOnCpu) {
  Config config = small_config();
  config.model.rotary = true;
  config.model.qk_norm = true;
  config.train.optimizer = OptimizerChoice::kMuon;
  config.train.embedding_lr_scale = 3;
  config.train.consistency = 3;
  config.train.token_cutoff = 0.2;
  constexpr double kRateAStep = 1e-4;  // enough for the optimizer to show in the loss
  const at::Tensor expected = train(config, at::kCPU, {}, kRateAStep);
  EXPECT_LE(relative_difference(train(config, device, {}, kRateAStep), expected), 2e-3);
  config.train.precision = Precision::kBf16;
  config.comm.shard_optimizer = true;
  EXPECT_LE(relative_difference(train(config, device, {}, kRateAStep), expected), 3e-2);
}

TEST_F(Gpu, TrainsEveryVariantAsOnCpu) {
  for (const ModelConfig& model : model_variants()) {
    Config config = small_config();
    config.model = model;
    EXPECT_LE(difference_from_cpu(config), 2e-3);
  }
}

TEST_F(Gpu, Bf16FollowsFp32) {
  Config config = small_config();
  config.train.precision = Precision::kBf16;
  config.comm.wire = WireFormat::kBf16;
  const double difference = difference_from_cpu(config);
  EXPECT_TRUE(difference > 1e-4 && difference < 3e-2) << difference;
}

TEST_F(Gpu, Bf16FollowsFp32WithEitherAttentionAndWithEveryOption) {
  Config config = small_config();
  config.train.precision = Precision::kBf16;
  config.train.attention = AttentionChoice::kLibrary;
  EXPECT_LE(difference_from_cpu(config), 3e-2);
  config.train.attention = AttentionChoice::kAttend;
  config.model.norm = NormPlace::kPre;
  config.model.attention_window = 3;
  config.model.attention_dropout = config.model.activation_dropout = 0.2;
  config.model.output_bias = true;
  EXPECT_LE(difference_from_cpu(config), 3e-2);
}

TEST_F(Gpu, Tf32FollowsFp32ButIsNotIt) {
  Config config = small_config();
  config.train.precision = Precision::kTf32;
  const double difference =
      relative_difference(train(config, device), train(small_config(), device));
  EXPECT_TRUE(difference > 2e-6 && difference < 5e-3) << difference;
}

TEST_F(Gpu, DeterministicRunsGiveTheSameBits) {
  Config config = small_config();
  config.train.precision = Precision::kBf16;
  config.train.deterministic = true;
  EXPECT_TRUE(train(config, device).equal(train(config, device)));
}

TEST_F(Gpu, BeamScoresEqualRescoringOnCpu) {
  const std::vector<Sentence> sources{{5, 6, 7}, {8}, {9, 10, 11, 12, 13, 14, 15}};
  for (const ModelConfig& config : model_variants()) {
    Transformer model(config, 20, kernels::cuda_kernels());
    model.parameters().allocate(device, at::kFloat, /*with_gradients=*/false);
    model.parameters().initialize(1);
    const auto found = Translator({&model}, numbered_vocabulary(20),
                                  {.alpha = 3, .extra_length = 6, .bans = {.repeated_ngram = 1}})
                           .translate(sources);
    for (size_t i = 0; i < sources.size(); ++i) {
      EXPECT_NEAR(found[i].log_probability,
                  rescore(*random_model(config, 20), sources[i], found[i].tokens, 1), 1e-3);
    }
  }
}

TEST_F(Gpu, SamplesAndScoresEqualThoseOnCpu) {
  const std::vector<Sentence> sources{{5, 6, 7}, {8}, {9, 10, 11, 12, 13, 14, 15}};
  Transformer model(kSmallModel, 20, kernels::cuda_kernels());
  model.parameters().allocate(device, at::kFloat, /*with_gradients=*/false);
  model.parameters().initialize(1);
  const auto on_cpu = random_model(kSmallModel, 20);
  const SearchOptions options{.extra_length = 6, .bans = {.repeated_ngram = 1}};
  const SamplingOptions sampling{.temperature = 0.8, .top_k = 7};
  const Translator translator({&model}, numbered_vocabulary(20), options);
  const auto expected =
      Translator({on_cpu.get()}, numbered_vocabulary(20), options).sample(sources, 0, sampling);
  const auto found = translator.sample(sources, 0, sampling);
  for (size_t i = 0; i < sources.size(); ++i) {
    EXPECT_EQ(found[i][0].tokens, expected[i][0].tokens);
    EXPECT_NEAR(
        translator.score({&sources[i], 1}, {&expected[i][0].tokens, 1})[0][0].log_probability,
        expected[i][0].log_probability, 1e-3);
  }
}

}  // namespace
}  // namespace attend

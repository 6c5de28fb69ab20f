// The CUDA kernels' own source, run on the CPU under AddressSanitizer, against the references.

#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include "model/ops/top_tokens.h"
#include "tests/support/loss.h"
#include "tests/support/small_model.h"
#include "tests/support/trials.h"

// Fibers are never unwound, which the leak checker would hold against them.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_leaks=0";
}

namespace attend {
namespace {

kernels::Kernels own_kernels() {
  kernels::Kernels set = kernels::cuda_kernels();
  set.library_attention = false;  // which runs only on a GPU
  return set;
}

void expect_match(std::string_view name, const OpTestCase& trial) {
  ASSERT_TRUE(op_check_named(name).is_fused(own_kernels(), trial));
  EXPECT_LE(op_check_named(name).difference(own_kernels(), trial), trial.tolerance())
      << name << " with seed " << trial.seed;
}

class CudaKernel : public testing::TestWithParam<const char*> {};

TEST_P(CudaKernel, MatchesItsTwinOnRaggedSizes) {
  EXPECT_GT(expect_op_matches_reference(op_check_named(GetParam()), own_kernels(), at::kCPU,
                                        /*trials=*/8),
            0);
}

TEST_P(CudaKernel, MatchesItsTwinAtBigsWidths) {
  Random random(1);
  ModelConfig big{.d_model = 1024,
                  .d_ff = 4096,
                  .heads = 16,
                  .rotary = true,
                  .qk_norm = QkNorm::kAll,
                  .decoder_kind = kSsruKind};
  // The losses' kernels see only the logits, and making those from big's states takes long.
  if (op_check_named(GetParam()).name == "output_loss" ||
      op_check_named(GetParam()).name == "consistency")
    big.d_model = 64;
  expect_match(GetParam(),
               {big, 37'000, random_batch(random, 3, 6, 37'000), at::kCPU, at::kBFloat16});
}

TEST_P(CudaKernel, MatchesItsTwinOnMoreRowsThanTheGridHasWarps) {
  Random random(1);
  const OpTestCase trial{{.d_model = 8,
                          .d_ff = 8,
                          .heads = 1,
                          .rotary = true,
                          .qk_norm = QkNorm::kAll,
                          .decoder_kind = kSsruKind},
                         11,
                         random_batch(random, 280, 15, 11),
                         at::kCPU,
                         at::kBFloat16};
  ASSERT_GT(trial.batch.target.size(), 8 * own_kernels().partial_sums());
  ASSERT_GT(trial.batch.target.sentences(), own_kernels().partial_sums());  // attention's blocks
  expect_match(GetParam(), trial);
}

INSTANTIATE_TEST_SUITE_P(All, CudaKernel,
                         testing::Values("project", "embed", "add_norm", "bias_activation",
                                         "attention", "cached_attention", "output_loss",
                                         "top_tokens", "adam", "muon", "rotary", "head_norm",
                                         "consistency", "ssru"),
                         [](const auto& test) { return test.param; });

TEST(CudaAttention, MatchesItsTwinAtEveryHeadSizeWindowAndDropout) {
  for (uint64_t seed = 0; seed < 16; ++seed) {
    expect_match("attention",
                 attention_trial(seed, at::kCPU, seed % 2 == 0 ? at::kHalf : at::kBFloat16));
  }
}

TEST(CudaAttention, MatchesItsTwinAtTheEdgesOfTilesAndOnLongSentences) {
  for (const int64_t window : {0, 20}) {
    expect_match("attention",
                 long_attention_trial(/*head_size=*/16, window, at::kCPU, at::kBFloat16));
  }
}

// The block that takes its second chunk needs three rounds to find it among so many.
TEST(CudaAttention, MatchesItsTwinOnALongSentenceAmongAThousand) {
  PackedBatch batch;
  for (int pair = 0; pair < 1030; ++pair) {
    const TokenIds words(pair == 1000 ? 69 : 0);
    batch.source.add(words, 0);
    batch.target.add(words, 0);
  }
  expect_match("attention", {{.d_model = 8, .heads = 1}, 11, batch, at::kCPU, at::kBFloat16});
}

// A query with one key has no gradient, but with dropout the rounded output leaves it a trace.
TEST(CudaAttention, MatchesItsTwinOnSentencesOfOneToken) {
  const OpTestCase trial = random_trial(41, at::kCPU, at::kBFloat16);
  ASSERT_EQ(trial.batch.source.longest(), 1);
  ASSERT_GT(trial.model.attention_dropout, 0);
  expect_match("attention", trial);
}

TEST(CudaLossScale, MatchesItsTwin) {
  expect_match("loss_scale", random_trial(0, at::kCPU, at::kHalf));
}

TEST(CudaAddNorm, MatchesItsTwinOnRowsThatSeveralWarpsShare) {
  for (uint64_t seed = 0; const int64_t width : {512, 513, 520, 1500, 2056, 4095, 4096}) {
    Random random(++seed);
    const ModelConfig model{.d_model = width, .norm = static_cast<NormPlace>(seed % 2)};
    expect_match("add_norm", {model, 11, random_batch(random, 3, 6, 11)});
  }
}

TEST(CudaCrossEntropy, MatchesItsTwinOnRowsTooWideForSharedMemory) {
  Random random(1);
  expect_match("output_loss", {{.d_model = 8}, 37'000, random_batch(random, 3, 6, 37'000)});
}

TEST(CudaTopTokens, TakesEqualsInOrderAndKeepsANan) {
  const at::Tensor logits = at::zeros({2, 3000});
  logits[1][1234].fill_(NAN);
  const ops::TopTokens top = ops::top_tokens(own_kernels(), logits, 20, /*extra_token=*/0);
  EXPECT_TRUE(top.tokens[0].equal(at::arange(20)));
  EXPECT_TRUE(top.values[1].isnan().all().item<bool>());
  EXPECT_LT(top.tokens.max().item<int64_t>(), 3000);
}

// As an objective with two passes does. Each bias then has two sums waiting for one launch.
TEST(CudaKernels, AddTheGradientsOfTwoForwardPassesInOneBackward) {
  Random random(1);
  const Inputs inputs(random_batch(random, 2, 4, 11), /*dropout_key=*/5);
  kernels::Kernels checking = own_kernels();
  checking.finish_sums = [](std::span<const kernels::PartialSums> sums) {
    for (const kernels::PartialSums& sum : sums) {
      EXPECT_EQ(std::ranges::count(sums, sum.total, &kernels::PartialSums::total), 1);
    }
    own_kernels().finish_sums(sums);
  };
  const auto gradients_by = [&](const kernels::Kernels& set) {
    const auto model = random_model(kSmallModel, 11, set);
    const at::Tensor both = model->forward(inputs).hidden.mul(model->forward(inputs).hidden);
    ops::backpropagate(both, both.detach());
    return std::vector{model->parameters().buffers().gradients};
  };
  EXPECT_LE(largest_difference(gradients_by(checking), gradients_by({})), 1e-4);
}

// More sums than one launch takes, which must all be finished when their layer is announced.
TEST(CudaKernels, GiveADeepModelTheReferencesGradients) {
  const ModelConfig deep{
      .encoder_layers = 8, .decoder_layers = 8, .d_model = 8, .d_ff = 8, .heads = 1};
  Random random(1);
  const Inputs inputs(random_batch(random, 2, 4, 11), /*dropout_key=*/5);
  const auto gradients_by = [&](const kernels::Kernels& set, bool announces) {
    const auto model = random_model(deep, 11, set);
    const at::Tensor all = model->parameters().buffers().gradients;
    std::vector<at::Tensor> seen;
    const GradientsReady look = [&](int64_t offset) {
      if (offset < all.numel()) seen.push_back(all.slice(0, offset).clone());  // none at first
    };
    loss_and_backward(*model, inputs, 0.1, announces ? look : nullptr);
    seen.push_back(all);
    return seen;
  };
  for (const bool announces : {false, true}) {
    EXPECT_LE(
        largest_difference(gradients_by(own_kernels(), announces), gradients_by({}, announces)),
        1e-4);
  }
}

}  // namespace
}  // namespace attend

#include <ATen/Parallel.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>

#include <cmath>

#include "model/inputs.h"
#include "model/ops/dropout.h"
#include "model/ops/loss_scale.h"
#include "tests/support/trials.h"

namespace attend {
namespace {

TEST(CpuKernels, MatchTheirReferences) {
  for (const int threads : {1, 3}) {
    at::set_num_threads(threads);
    for (const OpCheck& check : all_op_checks()) {
      expect_op_matches_reference(check, kernels::cpu_kernels(), at::kCPU, 24);
    }
  }
  at::set_num_threads(1);
}

TEST(CpuKernels, CoverEveryOp) {
  const OpTestCase trial = random_trial(0, at::kCPU, at::kFloat);
  for (const OpCheck& check : all_op_checks()) {
    const bool is_for_gpus = check.name == "library_attention" || check.name == "relu_in_gemm" ||
                             check.name == "move_rows" || check.name == "loss_scale";
    EXPECT_EQ(check.is_fused(kernels::cpu_kernels(), trial), !is_for_gpus) << check.name;
  }
}

TEST(LossScale, HalvesAtAnOverflowAndDoublesAfterAThousandSteps) {
  const auto scalar = [](double value) { return at::full({}, value, at::kDouble); };
  const auto after = [&](double scale, double steps, double loss, double norm) {
    at::Tensor state = at::stack({scalar(scale), scalar(steps)});
    ops::update_loss_scale({}, scalar(loss), scalar(norm), state);
    return std::pair(state[0].item<double>(), state[1].item<int>());
  };
  EXPECT_EQ(after(1024, 5, 3, 1), std::pair(1024.0, 6));
  EXPECT_EQ(after(1024, 999, 3, 1), std::pair(2048.0, 0));
  EXPECT_EQ(after(32768, 999, 3, 1), std::pair(32768.0, 0));
  EXPECT_EQ(after(1024, 999, 3, INFINITY), std::pair(512.0, 0));
  EXPECT_EQ(after(1024, 5, 3, NAN), std::pair(512.0, 0));
  EXPECT_EQ(after(1.0 / 64, 5, 3, NAN), std::pair(1.0 / 64, 0));
  EXPECT_EQ(after(1024, 5, NAN, NAN), std::pair(1024.0, 5));
}

TEST(OpChecks, NanAndSingleWrongElementsAreDifferences) {
  const at::Tensor right = at::ones({1000});
  const at::Tensor wrong = right.clone();
  wrong[7].fill_(1.5);
  EXPECT_DOUBLE_EQ(largest_difference({&wrong, 1}, {&right, 1}), 0.5);
  wrong[7].fill_(NAN);
  EXPECT_EQ(largest_difference({&wrong, 1}, {&right, 1}), INFINITY);
}

// 1 where a channel is dropped. The kernels' masks equal these: see the test above.
at::Tensor dropped(uint64_t step, uint32_t site, int64_t first_token, double rate = 0.3) {
  const PackedBatch batch{.first_source_token = first_token};
  const at::Tensor rng_state = Inputs(batch, derive_key("dropout", {1, step})).source().rng_state;
  return ops::Dropout{rate, site, rng_state}(at::ones({500, 512})).eq(0).to(at::kDouble);
}

double share_in_both(const at::Tensor& a, const at::Tensor& b) {
  return a.mul(b).mean().item<double>();
}

TEST(Dropout, HasTheSetRateInEveryRowAndColumn) {
  for (const double rate : {0.01, 0.1, 0.3, 0.9}) {
    const at::Tensor mask = dropped(1, 0, 0, rate);
    const double deviation = std::sqrt(rate * (1 - rate));
    EXPECT_NEAR(mask.mean().item<double>(), rate, 4 * deviation / std::sqrt(mask.numel()));
    for (const int64_t dimension : {0, 1}) {
      EXPECT_NEAR(mask.mean(dimension).std().item<double>() * std::sqrt(mask.size(dimension)),
                  deviation, 0.12 * deviation);
    }
  }
}

TEST(Dropout, IsIndependentAcrossStepsSitesTokensAndChannels) {
  const at::Tensor mask = dropped(1, 0, 0);
  for (const at::Tensor& other : {dropped(2, 0, 0), dropped(1, 1, 0), dropped(1, 0, 1),
                                  mask.roll(1, 1), mask.roll(2, 1), mask.roll(256, 1)}) {
    EXPECT_NEAR(share_in_both(mask, other), 0.3 * 0.3, 0.003);
  }
}

TEST(Dropout, FollowsATokensPlaceInTheGlobalBatch) {
  EXPECT_TRUE(dropped(1, 0, 0).slice(0, 100).equal(dropped(1, 0, 100).slice(0, 0, 400)));
}

}  // namespace
}  // namespace attend

#include <ATen/Parallel.h>
#include <ATen/ops/ones.h>

#include <cmath>

#include "model/inputs.h"
#include "model/ops/dropout.h"
#include "tests/support/trials.h"

namespace attend {
namespace {

TEST(CpuKernels, MatchTheirReferences) {
  for (const int threads : {1, 3}) {
    at::set_num_threads(threads);
    for (const OpCheck& check : all_op_checks()) {
      expect_op_matches_reference(check, kernels::cpu_kernels(), at::kCPU, 36);
    }
  }
  at::set_num_threads(1);
}

TEST(CpuKernels, CoverEveryOp) {
  const Trial trial = random_trial(0, at::kCPU, at::kFloat);
  for (const OpCheck& check : all_op_checks()) {
    const bool is_for_gpus = check.name == "library_attention" || check.name == "relu_in_gemm" ||
                             check.name == "move_rows";
    EXPECT_EQ(check.is_fused(kernels::cpu_kernels(), trial), !is_for_gpus) << check.name;
  }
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

// Runs on three ranks, of which one has a wrong kernel.

#include <gmock/gmock.h>

#include "tests/support/small_model.h"
#include "tests/support/world.h"
#include "train/tuning/training_plan.h"

namespace attend {
namespace {

using testing::HasSubstr;

// Its backward loses the last row.
ComputePlan planted_on_last_rank() {
  ComputePlan plan{kernels::cpu_kernels()};
  if (world().rank() + 1 < world().size()) return plan;
  plan.kernels.embed->backward = [](const kernels::Embed& op) {
    kernels::Embed short_of_a_row = op;
    --short_of_a_row.shape.rows;
    kernels::cpu_kernels().embed->backward(short_of_a_row);
  };
  return plan;
}

OpTestCase small_trial(at::ScalarType dtype = at::kFloat) {
  return test_case_for(kSmallModel, 500, at::kCPU, dtype);
}

TEST(SelfCheck, SwitchesAWrongKernelOffOnAllRanksAndNamesIt) {
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf}) {
    ComputePlan plan = planted_on_last_rank();
    testing::internal::CaptureStderr();
    report_failures(check_plan(world(), small_trial(dtype), plan), KernelChoice::kAuto);
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("embed failed its self-check (on rank 2"));
    EXPECT_FALSE(plan.kernels.embed);
    EXPECT_TRUE(plan.kernels.add_norm && plan.kernels.attention && plan.kernels.adam);
  }
}

TEST(SelfCheck, IsAnErrorIfFusedKernelsWereAskedFor) {
  ComputePlan plan = planted_on_last_rank();
  EXPECT_THAT(
      [&] { report_failures(check_plan(world(), small_trial(), plan), KernelChoice::kFused); },
      testing::ThrowsMessage<Error>(HasSubstr("embed")));
}

TEST(SelfCheck, WhatThrowsHasFailed) {
  ComputePlan plan{.kernels = kernels::cpu_kernels(),
                   .cuda_graphs = true};  // there are none on a CPU
  const std::vector<CheckResult> results = check_plan(world(), small_trial(), plan);
  EXPECT_EQ(std::ranges::count(results, "cuda_graphs", &CheckResult::name), 1);
  for (const CheckResult& result : results) {
    EXPECT_EQ(result.passed, result.name != "cuda_graphs") << result.name;
  }
  EXPECT_FALSE(plan.cuda_graphs);
}

}  // namespace
}  // namespace attend

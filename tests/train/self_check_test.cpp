// Runs on three ranks, of which one has a wrong kernel.

#include <gmock/gmock.h>

#include "tests/support/small_model.h"
#include "tests/support/world.h"
#include "train/fast_paths.h"

namespace attend {
namespace {

using testing::HasSubstr;

// Its backward loses the last row.
FastPaths planted_on_last_rank() {
  FastPaths paths{kernels::cpu_kernels()};
  if (world().rank() + 1 < world().size()) return paths;
  paths.kernels.embed->backward = [](const kernels::Embed& op) {
    kernels::Embed short_of_a_row = op;
    --short_of_a_row.shape.rows;
    kernels::cpu_kernels().embed->backward(short_of_a_row);
  };
  return paths;
}

Trial small_trial(at::ScalarType dtype = at::kFloat) {
  return trial_for(kSmallModel, 500, at::kCPU, dtype);
}

TEST(SelfCheck, SwitchesAWrongKernelOffOnAllRanksAndNamesIt) {
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf}) {
    FastPaths paths = planted_on_last_rank();
    testing::internal::CaptureStderr();
    report_failures(check_fast_paths(world(), small_trial(dtype), paths), KernelChoice::kAuto);
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("embed failed its self-check (on rank 2"));
    EXPECT_FALSE(paths.kernels.embed);
    EXPECT_TRUE(paths.kernels.add_norm && paths.kernels.attention && paths.kernels.adam);
  }
}

TEST(SelfCheck, IsAnErrorIfFusedKernelsWereAskedFor) {
  FastPaths paths = planted_on_last_rank();
  EXPECT_THAT(
      [&] {
        report_failures(check_fast_paths(world(), small_trial(), paths), KernelChoice::kFused);
      },
      testing::ThrowsMessage<Error>(HasSubstr("embed")));
}

TEST(SelfCheck, WhatThrowsHasFailed) {
  FastPaths paths{kernels::cpu_kernels(), /*graphs=*/true};  // there are none on a CPU
  const std::vector<CheckResult> results = check_fast_paths(world(), small_trial(), paths);
  EXPECT_EQ(std::ranges::count(results, "cuda_graphs", &CheckResult::name), 1);
  for (const CheckResult& result : results) {
    EXPECT_EQ(result.passed, result.name != "cuda_graphs") << result.name;
  }
  EXPECT_FALSE(paths.graphs);
}

}  // namespace
}  // namespace attend

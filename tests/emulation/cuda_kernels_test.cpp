// The CUDA kernels' own source, run on the CPU under AddressSanitizer, against the references.

#include "tests/support/trials.h"

// Fibers are never unwound, which the leak checker would hold against them.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_leaks=0";
}

namespace attend {
namespace {

const Twin& twin_named(std::string_view name) {
  return *std::ranges::find(all_twins(), name, &Twin::name);
}

class EmulatedCuda : public testing::TestWithParam<const char*> {};

TEST_P(EmulatedCuda, MatchesItsTwinOnRaggedSizes) {
  const Twin& twin = twin_named(GetParam());
  ASSERT_TRUE(twin.is_fused(kernels::cuda_kernels(), random_trial(0, at::kCPU, at::kFloat)));
  expect_twins_agree(twin, kernels::cuda_kernels(), at::kCPU, /*trials=*/12);
}

TEST_P(EmulatedCuda, MatchesItsTwinAtBigsWidths) {
  Random random(1);
  const ModelConfig big{.d_model = 1024, .d_ff = 4096};
  const Trial trial{big, 37'000, random_batch(random, 3, 6, 37'000), at::kCPU, at::kBFloat16};
  EXPECT_LE(twin_named(GetParam()).difference(kernels::cuda_kernels(), trial), trial.tolerance());
}

TEST_P(EmulatedCuda, MatchesItsTwinOnMoreRowsThanTheGridHasWarps) {
  Random random(1);
  const Trial trial{{.d_model = 8, .d_ff = 8}, 11, random_batch(random, 300, 15, 11)};
  ASSERT_GT(trial.batch.target.size(), 8 * kernels::cuda_kernels().partial_sums());
  EXPECT_LE(twin_named(GetParam()).difference(kernels::cuda_kernels(), trial), trial.tolerance());
}

INSTANTIATE_TEST_SUITE_P(Kernels, EmulatedCuda,
                         testing::Values("embed", "add_norm", "bias_activation", "output_loss",
                                         "adam"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace attend

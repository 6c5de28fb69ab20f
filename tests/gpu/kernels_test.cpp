// Each kernel against its reference. The pack runs the suites whose names end in Kernel under
// compute-sanitizer.

#include <set>

#include "model/ops/attention.h"
#include "tests/gpu/gpu_fixture.h"
#include "tests/support/trials.h"
#include "train/tuning/training_plan.h"

namespace attend {
namespace {

// Of each op in each type. A sanitizer and the simulator have time for only a few.
int trials() {
  const char* given = std::getenv("ATTEND_TRIALS");
  return given != nullptr ? std::stoi(given) : 24;
}

// initcheck misses the stores of some of cuBLAS's 16-bit GEMMs, and then blames who reads them.
bool needs_fp32(const OpCheck& check) {
  const std::set<std::string_view> with_gemms{"project", "relu_in_gemm", "output_loss",
                                              "consistency"};
  return std::getenv("ATTEND_UNDER_INITCHECK") != nullptr && with_gemms.contains(check.name);
}

class Kernel : public GpuTest, public testing::WithParamInterface<size_t> {};

TEST_P(Kernel, MatchesItsReference) {
  const OpCheck& check = all_op_checks()[GetParam()];
  const auto compared =
      expect_op_matches_reference(check, kernels::cuda_kernels(), device, trials(),
                                  needs_fp32(check) ? std::vector{at::kFloat} : types());
  EXPECT_EQ(compared > 0, check.name != "listed_logits");  // for which a GPU runs the reference
}

INSTANTIATE_TEST_SUITE_P(Op, Kernel, testing::Range<size_t>(0, all_op_checks().size()),
                         [](const auto& test) {
                           return std::string(all_op_checks()[test.param].name);
                         });

using AttentionKernel = GpuTest;

TEST_F(AttentionKernel, MatchesItsReferenceAtEveryHeadSize) {
  for (int i = 0; i < std::min(2 * trials(), 32); ++i) {
    const at::ScalarType dtype = i % 2 == 0 ? at::kHalf : types().back();
    const OpTestCase trial =
        attention_trial((15 + 7 * (i / 2)) % 16, device, dtype);  // the widest first
    EXPECT_EQ(
        ops::attention_path({kernels::cuda_kernels()}, ops::self_attention_of(trial.model, dtype)),
        ops::AttentionPath::kFused);
    EXPECT_LE(op_check_named("attention").difference(kernels::cuda_kernels(), trial),
              trial.tolerance())
        << dtype << " with seed " << trial.seed;
  }
}

TEST_F(AttentionKernel, MatchesItsReferenceOnLongSentences) {
  const std::array<std::pair<int64_t, int64_t>, 4> cases{{{64, 0}, {128, 20}, {32, 70}, {128, 0}}};
  for (const auto& [head_size, window] : std::span(cases).first(std::min(trials(), 4))) {
    const OpTestCase trial = long_attention_trial(head_size, window, device, types().back());
    EXPECT_LE(op_check_named("attention").difference(kernels::cuda_kernels(), trial),
              trial.tolerance())
        << "heads of " << head_size << ", window " << window;
  }
}

using SelfCheck = GpuTest;

TEST_F(SelfCheck, PassesAtThePapersSizes) {
  for (const ModelConfig& model :
       {ModelConfig{}, ModelConfig{.d_model = 1024, .d_ff = 4096, .heads = 16}}) {
    for (const at::ScalarType dtype : types()) {
      ComputePlan plan{.kernels = kernels::cuda_kernels(), .cuda_graphs = true};
      for (const auto& [name, passed, detail] :
           check_plan(world(), test_case_for(model, 37'000, device, dtype), plan)) {
        EXPECT_TRUE(passed) << name << " in " << dtype << ": " << detail;
      }
    }
  }
}

}  // namespace
}  // namespace attend

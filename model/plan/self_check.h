#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/plan/op_checks.h"

// Cards, drivers and libraries come in more combinations than can be tested, so on a GPU each fused
// op is compared with its reference before it is used.
namespace attend {

struct CheckResult {
  std::string name;
  bool passed;
  std::string detail;
};

// Combines this rank's result with the other ranks' into the whole job's result. Pass an empty
// function where there are no other ranks.
using Consensus = std::function<CheckResult(CheckResult)>;

// Returns a test case with the model's own widths and variants, on a small batch. `step_tokens` is
// the most tokens that a training step has, or 0 for a model that only translates.
OpTestCase test_case_for(const ModelConfig& model, int64_t vocabulary_size, at::Device device,
                         at::ScalarType dtype, int64_t step_tokens = 25'000);

// The check fails if `difference` throws, or returns more than test.tolerance().
CheckResult run_check(std::string_view name, const OpTestCase& test,
                      const std::function<double()>& difference, const Consensus& consensus);

// Checks each op that is fused in `kernels`, and switches off those that fail.
std::vector<CheckResult> check_kernels(const OpTestCase& test, kernels::Kernels& kernels,
                                       const Consensus& consensus = {});

// Logs a warning for each failed check. Throws an Error instead if the op has no reference to fall
// back on, or if train.kernels=fused forbids the fallback.
void report_failures(std::span<const CheckResult> results, KernelChoice choice);

}  // namespace attend

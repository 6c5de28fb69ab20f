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

// Turns this rank's result into the whole job's. It is empty where there are no other ranks.
using Consensus = std::function<CheckResult(CheckResult)>;

// The model's own widths and variants, on a small batch. `step_tokens` is the most that a training
// step has, or 0 for a model that only translates.
OpTestCase test_case_for(const ModelConfig& model, int64_t vocabulary_size, at::Device device,
                         at::ScalarType dtype, int64_t step_tokens = 25'000);

// Fails if `difference` throws, or returns more than the trial's tolerance.
CheckResult run_check(std::string_view name, const OpTestCase& test,
                      const std::function<double()>& difference, const Consensus& consensus);

// Checks each op that is fused in `kernels`, and switches off those that fail.
std::vector<CheckResult> check_kernels(const OpTestCase& test, kernels::Kernels& kernels,
                                       const Consensus& consensus = {});

// A warning for each failure. An Error if there is no fallback, or train.kernels=fused allows none.
void report_failures(std::span<const CheckResult> results, KernelChoice choice);

}  // namespace attend

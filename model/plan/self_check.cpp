#include "model/plan/self_check.h"

#include <ATen/Context.h>
#include <ATen/ops/arange.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "model/ops/gemm.h"

namespace attend {
namespace {

constexpr std::string_view kGemmCheck = "matrix_product";  // has nothing to fall back on

// Fused and reference ops share this GEMM, so no comparison of the two would notice it going wrong.
double mixed_gemm_difference(const OpTestCase& test) {
  const auto pattern = [&](int64_t rows, int64_t columns) {
    return at::arange(rows * columns, at::dtype(at::kFloat).device(test.device))
        .square()
        .sin()
        .view({rows, columns});
  };
  const at::Tensor a = pattern(24, 40).to(test.dtype).t();
  const at::Tensor b = pattern(24, 56).to(test.dtype);
  at::Tensor sum = pattern(40, 56);
  const at::Tensor expected = sum.add(a.to(at::kDouble).mm(b.to(at::kDouble)));
  ops::accumulate_gemm({}, sum, a, b);
  return largest_difference({&sum, 1}, {&expected, 1});
}

}  // namespace

OpTestCase test_case_for(const ModelConfig& model, int64_t vocabulary_size, at::Device device,
                         at::ScalarType dtype, int64_t step_tokens) {
  const bool trains = step_tokens > 0;
  Random random(derive_key("self-check", {}));
  const int64_t longest = std::min<int64_t>(80, model.length_limit());
  // On a GPU, enough rows for a second round of the backward kernels' grids, if a step has as many.
  const int64_t rows = device.is_cuda() ? std::min<int64_t>(step_tokens, 2500) : 0;
  const int64_t sentences = std::max<int64_t>(12, 2 * rows / longest);
  return {.model = trains ? model : with_shape_of({.dropout = 0}, model),
          .vocabulary_size = vocabulary_size,
          .batch = random_batch(random, sentences, longest, vocabulary_size),
          .device = device,
          .dtype = dtype,
          .trains = trains};
}

CheckResult run_check(std::string_view name, const OpTestCase& test,
                      const std::function<double()>& difference, const Consensus& consensus) {
  const at::NoTF32Guard exact_gemms;  // the references need all of fp32's digits
  CheckResult result{std::string(name)};
  try {
    const double found = difference();
    result.passed = found <= test.tolerance();
    result.detail =
        fmt::format("differs by {:.1e}, where {:.0e} is allowed", found, test.tolerance());
  } catch (const std::exception& error) {
    result.detail = message_of(error);
  }
  return consensus ? consensus(result) : result;
}

std::vector<CheckResult> check_kernels(const OpTestCase& test, kernels::Kernels& kernels,
                                       const Consensus& consensus) {
  std::vector results{
      run_check(kGemmCheck, test, [&] { return mixed_gemm_difference(test); }, consensus)};
  for (const OpCheck& op : all_op_checks()) {
    if (!op.is_fused(kernels, test) || (op.is_for_training_only && !test.trains)) continue;
    results.push_back(
        run_check(op.name, test, [&] { return op.difference(kernels, test); }, consensus));
    if (!results.back().passed) op.switch_off(kernels);
  }
  return results;
}

void report_failures(std::span<const CheckResult> results, KernelChoice choice) {
  for (const auto& [name, passed, detail] : results) {
    if (passed) continue;
    const std::string failure = fmt::format("{} failed its self-check ({})", name, detail);
    if (name == kGemmCheck)
      throw Error("{}. Try train.precision=fp32, or translate --precision fp32", failure);
    if (choice == KernelChoice::kFused) {
      throw Error("{}. train.kernels=auto goes on without it", failure);
    }
    log::warn("{}\n  It is switched off: results stay right, but come slower", failure);
  }
}

}  // namespace attend

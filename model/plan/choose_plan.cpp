#include "model/plan/choose_plan.h"

#include <ATen/Context.h>

#include <fstream>

#include "core/base/log.h"
#include "core/device/gpu.h"
#include "core/device/precision.h"
#include "model/plan/self_check.h"
#include "model/plan/slow_paths.h"

namespace attend {
namespace {

// MKL has its tuned kernels for Intel's processors only.
bool has_tuned_blas() {
  std::ifstream processor("/proc/cpuinfo");
  std::string word;
  while (processor >> word && word != "vendor_id") continue;
  return at::hasMKL() && processor >> word >> word && word == "GenuineIntel";
}

}  // namespace

ComputePlan unchecked_plan(const RuntimeConfig& runtime, at::Device device) {
  ComputePlan plan{.dtype = choose_precision(runtime, device), .attention = runtime.attention};
  if (runtime.kernels == KernelChoice::kReference) return plan;
  plan.kernels = device.is_cpu() ? kernels::cpu_kernels() : kernels::cuda_kernels();
  if (device.is_cpu() && has_tuned_blas()) plan.kernels.gemm = nullptr;
  if (uses_cpu_bf16_gemm(runtime, device)) plan.kernels.gemm = kernels::cpu_bf16_gemm;
  if (device.is_cuda() && runtime.deterministic) plan.kernels.embed.reset();  // it adds atomically
  plan.cuda_graphs = device.is_cuda() && runtime.cuda_graphs && !runtime.deterministic;
  return plan;
}

ComputePlan translation_plan(const RuntimeConfig& runtime, const ModelConfig& model,
                             int64_t vocabulary_size, at::Device device) {
  ComputePlan plan = unchecked_plan(runtime, device);
  if (device.is_cpu()) return plan;
  const OpTestCase test =
      test_case_for(model, vocabulary_size, device, plan.dtype, /*step_tokens=*/0);
  report_failures(check_kernels(test, plan.kernels), runtime.kernels);
  plan.slow_paths = find_slow_paths(runtime, plan.kernels, test);
  for (const std::string& slow : plan.slow_paths) log::warn("slow path: {}", slow);
  gpu::release_cached_memory();
  return plan;
}

}  // namespace attend

#include "core/device/precision.h"

#include <ATen/Context.h>

#include <cstdlib>

#include "core/base/errors.h"
#include "core/device/gpu.h"

namespace attend {

// LibTorch has no call for this that both 2.10 and 2.11 know.
bool cpu_has_bf16() {
#ifdef __x86_64__
  return at::hasMKLDNN() && __builtin_cpu_supports("avx512bf16") != 0;
#else
  return false;
#endif
}

bool uses_cpu_bf16_gemm(const RuntimeConfig& config, at::Device device) {
  return (config.precision == Precision::kBf16 || config.precision == Precision::kFastest) &&
         config.kernels != KernelChoice::kReference && device.is_cpu() && cpu_has_bf16();
}

at::ScalarType choose_precision(const RuntimeConfig& config, at::Device device) {
  if (uses_cpu_bf16_gemm(config, device)) return at::kFloat;
  const bool has_bf16 = device.is_cuda() && gpu::card(device.index()).has_bf16();
  const Precision choice = config.precision;
  if (!has_bf16 &&
      (choice == Precision::kTf32 || (choice == Precision::kBf16 && device.is_cuda()))) {
    throw InputError("the {} has no {}, which came with the A100: use the precision auto or fp32",
                     device.is_cuda() ? gpu::card(device.index()).name : "CPU",
                     choice == Precision::kTf32 ? "tf32" : "bf16");
  }
  if (choice == Precision::kBf16) return at::kBFloat16;
  if (choice == Precision::kFp16) return at::kHalf;
  if (choice == Precision::kFp32 || choice == Precision::kTf32 || device.is_cpu())
    return at::kFloat;
  return has_bf16 ? at::kBFloat16 : at::kHalf;
}

std::string_view name_of(at::ScalarType precision) {
  return precision == at::kFloat ? "fp32" : precision == at::kHalf ? "fp16" : "bf16";
}

void set_math_mode(const RuntimeConfig& config) {
  if (config.deterministic) setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  at::globalContext().setDeterministicAlgorithms(config.deterministic, /*warn_only=*/false);
  at::globalContext().setDeterministicFillUninitializedMemory(false);
  at::globalContext().setAllowTF32CuBLAS(config.precision == Precision::kTf32);
  // cuBLAS may split a long sum over blocks, and would then add up their parts in 16 bits.
  at::globalContext().setAllowBF16ReductionCuBLAS(false);
  at::globalContext().setAllowFP16ReductionCuBLAS(false);
}

}  // namespace attend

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

bool uses_cpu_bf16_gemm(const TrainConfig& config, at::Device device) {
  return (config.precision == Precision::kBf16 || config.precision == Precision::kFastest) &&
         config.kernels != KernelChoice::kReference && device.is_cpu() && cpu_has_bf16();
}

at::ScalarType choose_precision(const TrainConfig& config, at::Device device) {
  if (uses_cpu_bf16_gemm(config, device)) return at::kFloat;
  const Precision choice =
      config.precision == Precision::kFastest ? Precision::kAuto : config.precision;
  const bool native = device.is_cuda() && gpu::card(device.index()).has_bf16();
  if (!native && (choice == Precision::kTf32 || (choice == Precision::kBf16 && device.is_cuda()))) {
    throw InputError("the {} has no {}, which came with the A100: use the precision fp32 or auto",
                     device.is_cuda() ? gpu::card(device.index()).name : "CPU",
                     choice == Precision::kTf32 ? "tf32" : "bf16");
  }
  const bool bf16 = choice == Precision::kAuto ? native : choice == Precision::kBf16;
  return bf16 ? at::kBFloat16 : at::kFloat;
}

std::string_view name_of(at::ScalarType precision) {
  return precision == at::kFloat ? "fp32" : "bf16";
}

void set_math_mode(const TrainConfig& config) {
  if (config.deterministic) setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  at::globalContext().setDeterministicAlgorithms(config.deterministic, /*warn_only=*/false);
  at::globalContext().setDeterministicFillUninitializedMemory(false);
  at::globalContext().setAllowTF32CuBLAS(config.precision == Precision::kTf32);
}

}  // namespace attend

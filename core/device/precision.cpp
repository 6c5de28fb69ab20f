#include "core/device/precision.h"

#include <ATen/Context.h>

#include <cstdlib>

#include "core/base/errors.h"
#include "core/device/gpu.h"

namespace attend {

at::ScalarType choose_precision(Precision choice, at::Device device) {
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

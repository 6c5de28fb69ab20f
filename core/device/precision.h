#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string_view>

#include "core/config/config.h"

namespace attend {

// The type of the activations: bf16 or fp16 for mixed precision, else fp32. Throws an InputError if
// the device lacks what was asked for.
at::ScalarType choose_precision(const RuntimeConfig& config, at::Device device);

// AVX-512 BF16, which every processor with AMX has too.
bool cpu_has_bf16();

// Mixed precision on a CPU that has bf16: the activations stay fp32, which is what its kernels
// read, and each GEMM rounds its factors. Other CPUs can only mimic a GPU's bf16, slowly.
bool uses_cpu_bf16_gemm(const RuntimeConfig& config, at::Device device);

std::string_view name_of(at::ScalarType precision);

// Sets LibTorch's switches for TF32, for sums in fp32 and for deterministic algorithms. They hold
// for the whole process, so a command calls this once, before it computes on a GPU.
void set_math_mode(const RuntimeConfig& config);

}  // namespace attend

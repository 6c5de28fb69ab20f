#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string_view>

#include "core/config/config.h"

namespace attend {

// The type of the activations: bf16 or fp16 for mixed precision, else fp32. Throws an InputError if
// the device lacks what was asked for.
at::ScalarType choose_precision(const RuntimeConfig& config, at::Device device);

// Whether the CPU has AVX-512 BF16, as every processor with AMX does, and LibTorch has oneDNN.
bool cpu_has_bf16();

// Whether this is mixed precision on a CPU that has bf16. The activations then stay fp32, which the
// CPU kernels read, and each GEMM rounds its factors to bf16. Other CPUs can only mimic a GPU's
// bf16, slowly.
bool uses_cpu_bf16_gemm(const RuntimeConfig& config, at::Device device);

std::string_view name_of(at::ScalarType precision);

// Sets LibTorch's switches for TF32, for sums in fp32 and for deterministic algorithms. They hold
// for the whole process, so a command calls this once, before it computes on a GPU.
void set_math_mode(const RuntimeConfig& config);

}  // namespace attend

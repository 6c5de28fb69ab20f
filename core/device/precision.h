#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string_view>

#include "core/config/config.h"

namespace attend {

// The type of the activations: bf16 for mixed precision, else fp32. Throws an InputError if the
// device lacks what was asked for.
at::ScalarType choose_precision(Precision choice, at::Device device);

std::string_view name_of(at::ScalarType precision);

// Sets LibTorch's switches for TF32 and for deterministic algorithms. They hold for the whole
// process, so a command calls this once, before it computes on a GPU.
void set_math_mode(const TrainConfig& config);

}  // namespace attend

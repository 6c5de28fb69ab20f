#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include "core/config.h"
#include "model/kernels/kernels.h"

// What the settings that say "auto" come to on a device.
namespace attend {

at::ScalarType choose_precision(Precision choice, at::Device device);

kernels::Kernels choose_kernels(KernelChoice choice, at::Device device);

int64_t choose_micro_batch_tokens(const Config& config, at::Device device);

}  // namespace attend

#pragma once

#include <c10/core/Device.h>

#include "core/config/config.h"
#include "model/ops/attention.h"

namespace attend {

// All the fused kernels that the settings allow on a device, not yet checked.
kernels::Kernels choose_kernels(const Config& config, at::Device device);

// Cross-attention has no window, and so never takes a slower path than this.
ops::AttentionPath self_attention_path(const kernels::Kernels& kernels, const ModelConfig& model,
                                       at::ScalarType dtype);

}  // namespace attend

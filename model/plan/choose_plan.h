#pragma once

#include <c10/core/Device.h>

#include "model/plan/compute_plan.h"

namespace attend {

// All that the settings allow on `device`, not yet checked. Throws an InputError if the device
// lacks the precision.
ComputePlan unchecked_plan(const RuntimeConfig& runtime, at::Device device);

// That plan, for a model that only translates. On a GPU the kernels must pass their self-check, and
// each slow path gets a warning.
ComputePlan translation_plan(const RuntimeConfig& runtime, const ModelConfig& model,
                             int64_t vocabulary_size, at::Device device);

}  // namespace attend

#pragma once

#include <c10/core/Device.h>

#include "model/plan/compute_plan.h"

namespace attend {

// Returns a plan with every kernel that the settings allow on `device`, before any self-check.
// Throws an InputError if the device lacks the precision.
ComputePlan unchecked_plan(const RuntimeConfig& runtime, at::Device device);

// Returns the plan for a model that only translates. On a GPU, a kernel that fails its self-check
// is left out, and each slow path gets a warning.
ComputePlan translation_plan(const RuntimeConfig& runtime, const ModelConfig& model,
                             int64_t vocabulary_size, at::Device device);

}  // namespace attend

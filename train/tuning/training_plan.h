#pragma once

#include "comm/world.h"
#include "model/plan/compute_plan.h"
#include "model/plan/self_check.h"

namespace attend {

// Returns every fast path that the settings allow, less the kernels that this run has no use for.
ComputePlan unchecked_training_plan(const Config& config, at::Device device);

// Compares each fused op with its reference, and a CUDA graph's replay with the eager pass. What
// fails on any rank is switched off in `plan` on all of them.
std::vector<CheckResult> check_plan(World& world, const OpTestCase& test, ComputePlan& plan);

// Returns unchecked_training_plan(). On a GPU it also runs check_plan(), chooses the faster
// attention, and logs what is left on a slow path. All ranks call this together, and get the same
// plan.
ComputePlan training_plan(World& world, const Config& config, int64_t vocabulary_size,
                          at::Device device);

}  // namespace attend

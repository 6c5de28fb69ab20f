#pragma once

#include <functional>
#include <string>
#include <vector>

#include "comm/world.h"
#include "model/ops/attention.h"
#include "model/ops/op_checks.h"

// A GPU is seldom at hand where this code is written, so it checks itself where it runs.
namespace attend {

// The fast paths that a run may take.
struct FastPaths {
  kernels::Kernels kernels;
  bool graphs = false;
  AttentionChoice attention = AttentionChoice::kAuto;  // until a run has had to choose
};

// Attention over the source has no window, and so is never worse off.
ops::AttentionPath self_attention_path(const kernels::Kernels& kernels, const ModelConfig& model,
                                       at::ScalarType dtype);

struct CheckResult {
  std::string name;
  bool passed;
  std::string detail;  // of rank 0 that failed, else of rank 0
};

// The model's own widths and variants, on a small batch.
Trial trial_for(const ModelConfig& model, int64_t vocabulary_size, at::Device device,
                at::ScalarType dtype, bool trains = true);

// Compares each fused op with its reference, and a graph's replay with the plain step. What
// fails on any rank is switched off in `paths` on all of them. `world` is null outside a job.
std::vector<CheckResult> check_fast_paths(World* world, const Trial& trial, FastPaths& paths);

// The same, with a warning for each failure; or, if the user asked for fused kernels, a JointError.
void keep_what_works(World* world, const Trial& trial, KernelChoice choice, FastPaths& paths);

}  // namespace attend

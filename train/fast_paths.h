#pragma once

#include <vector>

#include "comm/world.h"
#include "model/ops/self_check.h"

// Which kernels a run uses, and whether it uses CUDA graphs. All ranks come to the same choice.
namespace attend {

struct FastPaths {
  kernels::Kernels kernels;
  bool graphs = false;
  AttentionChoice attention = AttentionChoice::kAuto;  // until a run has had to choose
};

// All that the settings allow, not yet checked.
FastPaths choose_fast_paths(const Config& config, at::Device device);

// Compares each fused op with its reference, and a graph's replay with the eager pass. What fails
// on any rank is switched off in `paths` on all of them.
std::vector<CheckResult> check_fast_paths(World& world, const Trial& trial, FastPaths& paths);

// The two in turn on a GPU, and then the faster attention. It logs what is left on a slow path.
FastPaths checked_fast_paths(World& world, const Config& config, int64_t vocabulary_size,
                             at::Device device);

}  // namespace attend

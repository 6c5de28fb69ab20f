#pragma once

#include <c10/core/ScalarType.h>

#include <string>
#include <vector>

#include "model/kernels/kernels.h"

namespace attend {

// How a model computes on its device. It is settled before the model is made, and then never
// changes: model/plan/choose_plan.h makes it for translating, and train/tuning/training_plan.h for
// training.
struct ComputePlan {
  // An op runs its reference where its kernel is absent, as with train.kernels=reference or after a
  // failed self-check.
  kernels::Kernels kernels{};
  at::ScalarType dtype = at::kFloat;  // of the activations
  // Which attention runs where both attend's kernel and LibTorch's operator apply. kAuto means that
  // there was nothing to choose.
  AttentionChoice attention = AttentionChoice::kAuto;
  bool cuda_graphs = false;       // training replays forward and backward as CUDA graphs
  bool runs_beside_nccl = false;  // gradients travel to other GPUs while backward runs
  int64_t logit_rows = 512;       // the loss holds the logits of this many tokens at once
  // For each op that is kept off its fastest path, a sentence that gives its path and the reason.
  std::vector<std::string> slow_paths;
};

}  // namespace attend

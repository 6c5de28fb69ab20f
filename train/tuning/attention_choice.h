#pragma once

#include <string>

#include "train/tuning/training_plan.h"

// Whether attend's attention or LibTorch's is the faster depends on the card, so a run finds out.
namespace attend {

// Of one layer's forward and backward, in the mean over the ranks. Infinite if it failed on any.
struct AttentionTimes {
  int64_t tokens;
  double attend_seconds;
  double library_seconds;

  AttentionChoice faster() const;
  std::string describe() const;
};

bool both_attentions_apply(const ComputePlan& plan, const ModelConfig& model);

// Times both on this rank's share of a step, as a graph's replay if the run uses graphs. All ranks
// call it together, and get the same result.
AttentionTimes time_attention(World& world, const Config& config, const ComputePlan& plan,
                              at::Device device);

}  // namespace attend

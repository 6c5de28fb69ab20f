#pragma once

#include <string>

#include "train/tuning/training_plan.h"

// Whether attend's attention or LibTorch's is the faster depends on the card, so a run finds out.
namespace attend {

// The seconds for one attention layer's forward and backward over `tokens` tokens, as a mean over
// the ranks. A time is infinite if that attention failed on any rank.
struct AttentionTimes {
  int64_t tokens;
  double attend_seconds;
  double library_seconds;

  AttentionChoice faster() const;
  std::string describe() const;
};

// Whether attend's fused kernel and LibTorch's varlen attention can both run this model.
bool both_attentions_apply(const ComputePlan& plan, const ModelConfig& model);

// Times both attentions on this rank's share of a step, as a graph's replay if the run uses graphs.
// All ranks call this together, and get the same result.
AttentionTimes time_attention(World& world, const Config& config, const ComputePlan& plan,
                              at::Device device);

}  // namespace attend

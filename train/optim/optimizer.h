#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "core/flat_layout.h"
#include "model/kernels/kernels.h"

namespace attend {

// A range of the flat buffers that this rank updates. Unless the optimizer is sharded, it covers
// all trained parameters. Each tensor is flat, with range.size() elements.
struct OwnedParameters {
  const FlatLayout& layout;
  Range range;
  at::Tensor weights;                       // fp32
  at::Tensor compute_weights;               // the weights themselves, or their 16-bit copy
  at::Tensor gradients;                     // summed over the ranks, and not yet scaled
  at::Tensor moving_average;                // the weights' EMA; undefined unless it is kept
  std::map<std::string, at::Tensor> state;  // by Optimizer::state_names()
};

struct OptimizerStep {
  double learning_rate;
  double gradient_scale;        // 1 / the step's target tokens
  double clip_norm;             // the largest gradient norm; 0 turns clipping off
  double moving_average_decay;  // of the EMA: train.moving_average
  // Scalars on the device, so that the host need not wait for the gradients.
  at::Tensor gradient_norm;  // fp64: of all ranks' scaled gradients, before clipping
  at::Tensor applied_steps;  // int64: the steps that were not skipped, this one included
};

// An update rule. It only names its state, which is allocated, sharded, saved and loaded for it.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // The names of the state's buffers, such as Adam's two moments. Each buffer is fp32 and of the
  // weights' shape, starts at zero, and is saved in checkpoints under its name.
  virtual std::vector<std::string> state_names() const = 0;
  // Whether no matrix may be split between ranks. Embeddings may still be, between their rows.
  virtual bool needs_whole_matrices() const { return false; }
  // Whether an element's update needs no other element, so that even a row may be split between
  // ranks. With sharding, step() is then called for several ranges. Ignored if
  // needs_whole_matrices().
  virtual bool is_elementwise() const { return false; }

  // Scales and clips the gradients, and updates the weights, their 16-bit copy, the EMA and the
  // state. If the gradient norm is not finite it updates nothing. Either way it clears the
  // gradients.
  virtual void step(const kernels::Kernels& kernels, OwnedParameters& parameters,
                    const OptimizerStep& step) const = 0;
};

}  // namespace attend

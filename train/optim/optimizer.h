#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "core/flat_layout.h"
#include "model/kernels/kernels.h"

namespace attend {

// A range of the flat buffers that this rank updates: all, unless the optimizer is sharded.
// Each tensor has range.size() elements.
struct OwnedParameters {
  const FlatLayout& layout;
  Range range;
  at::Tensor weights;                       // fp32
  at::Tensor compute_weights;               // the weights themselves, or their 16-bit copy
  at::Tensor gradients;                     // summed over the ranks, and not yet scaled
  at::Tensor moving_average;                // of the weights; undefined unless it is kept
  std::map<std::string, at::Tensor> state;  // by Optimizer::state_names()
};

struct OptimizerStep {
  double learning_rate;
  double gradient_scale;        // 1 / the step's target tokens
  double clip_norm;             // 0: none
  double moving_average_decay;  // train.moving_average
  // Scalars on the device, so that the host need not wait for the gradients.
  at::Tensor gradient_norm;  // fp64: of all ranks' scaled gradients, before clipping
  at::Tensor applied_steps;  // int64: those that were not skipped, this one included
};

// An update rule. It only names its state, which is allocated, sharded, saved and loaded for it.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Each is fp32 and of the weights' shape, zero at first, and a slot in checkpoints.
  virtual std::vector<std::string> state_names() const = 0;
  // Whether no matrix may be split between ranks. Embeddings may still be, between their rows.
  virtual bool needs_whole_matrices() const { return false; }
  // Whether an element's update needs no other element, so that even a row may be split. A sharded
  // step() is then called for several ranges. needs_whole_matrices() overrules it.
  virtual bool is_elementwise() const { return false; }

  // Scales and clips the gradients, and updates all the other buffers from them, unless their norm
  // is not finite. Either way it clears them.
  virtual void step(const kernels::Kernels& kernels, OwnedParameters& parameters,
                    const OptimizerStep& step) const = 0;
};

}  // namespace attend

#pragma once

#include "train/optim/optimizer.h"

namespace attend {

// The base of an optimizer that is written in ATen calls, a tensor at a time. On a GPU the host
// waits for the gradient's norm in each step, which a fused kernel such as Adam's avoids.
class PerTensorOptimizer : public Optimizer {
 public:
  void step(const kernels::Kernels& kernels, OwnedParameters& parameters,
            const OptimizerStep& step) const final;

 protected:
  // This rank's rows of one parameter, as views in its shape: [rows, columns], or [rows].
  struct Rows {
    const FlatLayout::Entry& parameter;  // its name, role and whole shape
    at::Tensor weights;
    at::Tensor gradients;  // scaled and clipped
    std::map<std::string, at::Tensor> state;
  };
  // Changes the weights and the state in place. `applied_steps` includes this one.
  virtual void update(Rows& rows, double learning_rate, int64_t applied_steps) const = 0;
};

}  // namespace attend

#pragma once

#include <algorithm>
#include <cmath>

#include "core/device/flat_tensor.h"
#include "core/device/host_copy.h"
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

inline void PerTensorOptimizer::step(const kernels::Kernels& /*kernels*/,
                                     OwnedParameters& parameters, const OptimizerStep& step) const {
  const std::vector<at::Tensor> scalars = to_host({step.gradient_norm, step.applied_steps});
  const auto norm = scalars[0].item<double>();
  const auto count = scalars[1].item<int64_t>();
  if (!std::isfinite(norm)) return clear(parameters.gradients);

  const double excess = step.clip_norm > 0 ? norm / step.clip_norm : 1;
  parameters.gradients.mul_(step.gradient_scale / std::max(excess, 1.0));
  for (const FlatLayout::Entry& entry : parameters.layout.entries()) {
    const Range owned = entry.rows_within(parameters.range);
    if (owned.empty()) continue;
    Shape shape = entry.shape;
    shape.front() = owned.size();
    const auto view = [&](const at::Tensor& flat) {
      return slice(flat, entry.range_of(owned).relative_to(parameters.range.begin)).view(shape);
    };
    Rows rows{entry, view(parameters.weights), view(parameters.gradients)};
    for (const auto& [name, flat] : parameters.state) rows.state[name] = view(flat);
    update(rows, step.learning_rate, count);
  }

  parameters.compute_weights.copy_(parameters.weights);
  if (parameters.moving_average.defined()) {  // a plain mean at first, so it needs no start value
    parameters.moving_average.lerp_(parameters.weights,
                                    std::max(1.0 / count, 1 - step.moving_average_decay));
  }
  clear(parameters.gradients);
}

}  // namespace attend

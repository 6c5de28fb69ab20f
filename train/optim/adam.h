#pragma once

#include "core/config/config.h"
#include "model/ops/adam.h"
#include "train/optim/optimizer.h"

namespace attend {

// The paper's optimizer, with decoupled weight decay (AdamW), as one kernel over the flat buffers.
class Adam : public Optimizer {
 public:
  explicit Adam(OptimizerConfig config) : config_(std::move(config)) {}

  std::vector<std::string> state_names() const override {
    return {"first_moments", "second_moments"};
  }
  bool is_elementwise() const override { return true; }
  void step(const kernels::Kernels& kernels, OwnedParameters& parameters,
            const OptimizerStep& step) const override;

 protected:
  // Applies Adam to the part of `range` that this rank owns. Here and in buffers_of(), `range` is
  // in offsets of the whole flat buffer.
  void update(const kernels::Kernels& kernels, OwnedParameters& parameters,
              const OptimizerStep& step, Range range) const;
  ops::AdamBuffers buffers_of(OwnedParameters& parameters, Range range) const;
  ops::AdamStep settings_of(const OptimizerStep& step) const;
  const OptimizerConfig& config() const { return config_; }

 private:
  OptimizerConfig config_;
};

}  // namespace attend

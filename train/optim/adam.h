#pragma once

#include "core/config/config.h"
#include "train/optim/optimizer.h"

namespace attend {

// The paper's optimizer, with decoupled weight decay (AdamW), as one kernel over the flat buffers.
class Adam : public Optimizer {
 public:
  explicit Adam(TrainConfig config) : config_(std::move(config)) {}

  std::vector<std::string> state_names() const override;
  void step(const kernels::Kernels& kernels, OwnedParameters& parameters,
            const OptimizerStep& step) const override;

 private:
  TrainConfig config_;
};

}  // namespace attend

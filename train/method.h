#pragma once

#include <memory>

#include "core/config/config.h"
#include "model/loss/objective.h"
#include "train/optim/optimizer.h"

namespace attend {

// The loss that is minimized, and the update rule. The trainer and the checkpoints see both only
// through their interfaces.
struct TrainingMethod {
  std::shared_ptr<const Objective> objective;
  std::shared_ptr<const Optimizer> optimizer;
};

// The one place where settings choose the objective and the optimizer.
TrainingMethod method_for(const Config& config);

}  // namespace attend

#pragma once

#include <memory>

#include "core/config/config.h"
#include "model/loss/objective.h"
#include "train/optim/optimizer.h"

namespace attend {

// What is minimized, and by which rule. The trainer and the checkpoints know neither.
struct TrainingMethod {
  std::shared_ptr<const Objective> objective;
  std::shared_ptr<const Optimizer> optimizer;
};

// The one place where settings choose them.
TrainingMethod method_for(const Config& config);

}  // namespace attend

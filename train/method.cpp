#include "train/method.h"

#include "train/optim/adam.h"

namespace attend {

TrainingMethod method_for(const TrainConfig& config) {
  return {std::make_shared<CrossEntropy>(config.label_smoothing), std::make_shared<Adam>(config)};
}

}  // namespace attend

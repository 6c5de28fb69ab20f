#include "train/method.h"

#include "train/optim/adam.h"
#include "train/optim/muon.h"

namespace attend {

TrainingMethod method_for(const TrainConfig& config) {
  TrainingMethod method{std::make_shared<CrossEntropy>(config.label_smoothing),
                        std::make_shared<Adam>(config)};
  if (config.optimizer == OptimizerChoice::kMuon) method.optimizer = std::make_shared<Muon>(config);
  if (config.consistency > 0) {
    method.objective =
        std::make_shared<SimCut>(config.label_smoothing, config.consistency, config.token_cutoff);
  }
  return method;
}

}  // namespace attend

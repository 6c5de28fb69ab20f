#include "train/method.h"

#include "train/optim/adam.h"
#include "train/optim/muon.h"

namespace attend {

TrainingMethod method_for(const Config& config) {
  TrainingMethod method{std::make_shared<CrossEntropy>(config.loss.label_smoothing),
                        std::make_shared<Adam>(config.optimizer)};
  if (config.optimizer.kind == OptimizerChoice::kMuon)
    method.optimizer = std::make_shared<Muon>(config.optimizer);
  if (config.loss.consistency > 0) {
    method.objective = std::make_shared<SimCut>(config.loss.label_smoothing,
                                                config.loss.consistency, config.loss.token_cutoff);
  }
  return method;
}

}  // namespace attend

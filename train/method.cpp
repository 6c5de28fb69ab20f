#include "train/method.h"

#include "model/loss/consistency.h"
#include "model/loss/guided_alignment.h"
#include "train/optim/muon.h"

namespace attend {

TrainingMethod method_for(const Config& config) {
  const LossConfig& loss = config.loss;
  const auto objective = std::make_shared<Objective>(loss.label_smoothing);
  if (loss.consistency > 0)
    objective->add(loss.consistency, std::make_shared<Consistency>(loss.token_cutoff));
  if (loss.guided_alignment > 0)
    objective->add(loss.guided_alignment, std::make_shared<GuidedAlignment>(config.model));
  for (const auto& [name, weight] : loss.extra_losses) {
    objective->add(weight, LossTerms::make("train.extra_losses", name, config));
  }
  if (config.optimizer.kind == OptimizerChoice::kMuon)
    return {objective, std::make_shared<Muon>(config.optimizer)};
  return {objective, std::make_shared<Adam>(config.optimizer)};
}

}  // namespace attend

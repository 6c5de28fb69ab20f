#pragma once

#include "train/optim/adam.h"

namespace attend {

// Muon for the layers' matrices, and Adam for the embeddings, the biases and the gains.
class Muon : public Adam {
 public:
  using Adam::Adam;

  // Not Adam's names, so that Adam never resumes with second moments that were not kept.
  std::vector<std::string> state_names() const override { return {"momenta", "second_moments"}; }
  bool needs_whole_matrices() const override { return true; }
  void step(const kernels::Kernels& kernels, OwnedParameters& parameters,
            const OptimizerStep& step) const override;
};

}  // namespace attend

#pragma once

#include "model/loss/loss_term.h"

namespace attend {

// SimCut (Gao et al. 2022): KL(p ‖ q), with gradients through both. p is the model's prediction. q
// is the prediction of a second pass, in which the fraction `token_cutoff` of the source and target
// tokens have their embeddings set to zero.
class Consistency : public LossTerm {
 public:
  explicit Consistency(double token_cutoff) : token_cutoff_(token_cutoff) {}

  std::string name() const override { return "kl"; }
  std::optional<Pass> second_pass() const override { return Pass{.token_cutoff = token_cutoff_}; }

  at::Tensor token_losses(const Predictions& chunk) const override {
    const at::Tensor log_p = chunk.logits.log_softmax(1);
    return log_p.exp().mul(log_p.sub(chunk.second_logits.log_softmax(1))).sum(1);
  }

  bool has_kernel(const kernels::Kernels& kernels) const override {
    return kernels.consistency != nullptr;
  }
  void run_kernel(const kernels::Kernels& kernels, const kernels::CrossEntropy& cross_entropy,
                  float weight, void* second_logits) const override {
    kernels.consistency({cross_entropy, weight, second_logits});
  }

 private:
  double token_cutoff_;
};

}  // namespace attend

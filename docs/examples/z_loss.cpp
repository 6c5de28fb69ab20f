#include "model/loss/loss_term.h"

namespace attend {

// PaLM's z-loss, which keeps the logarithm of the softmax's denominator near zero.
class ZLoss : public LossTerm {
 public:
  explicit ZLoss(const Config& /*config*/) {}

  std::string name() const override { return "z_loss"; }
  at::Tensor token_losses(const Predictions& chunk) const override {
    return chunk.logits.logsumexp(1).square();
  }
};

const bool kHasZLoss = LossTerms::add<ZLoss>("z_loss");

}  // namespace attend

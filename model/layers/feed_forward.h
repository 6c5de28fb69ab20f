#pragma once

#include "model/layers/sublayer.h"
#include "model/ops/bias_activation.h"

namespace attend {

// The paper's position-wise feed-forward network, up to its second matrix: activation(x W₁ + b₁).
class FeedForward : public Sublayer {
 public:
  explicit FeedForward(const SublayerSetup& setup)
      : width_(setup.model.d_ff_of(setup.side)),
        inner_(setup.parameters.add_projections(setup.prefix, {{"inner", width_}},
                                                setup.model.d_model)) {}

  int64_t width() const override { return width_; }

  at::Tensor forward(const LayerContext& context, ops::Shared& x) const override {
    return ops::project_and_activate(context.plan.kernels, x, inner_, context.model.activation,
                                     context.inner_dropout(context.model.activation_dropout));
  }

 private:
  int64_t width_;
  WeightAndBias inner_;
};

}  // namespace attend

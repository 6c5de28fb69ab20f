#pragma once

#include "model/layers/sublayer.h"
#include "model/ops/project.h"
#include "model/ops/ssru.h"

namespace attend {

// The Simpler Simple Recurrent Unit of Kim et al. 2019, in the place of the decoder's
// self-attention. In search it remembers one vector for each hypothesis, however long that grows.
class Ssru : public Sublayer {
 public:
  explicit Ssru(const SublayerSetup& setup)
      : width_(setup.model.d_model),
        weights_(setup.parameters.add_matrices(
            setup.prefix, {{"cell", width_, /*ends_branch=*/true}, {"forget", width_}}, width_)),
        forget_bias_(setup.parameters.add_vector(setup.prefix + "forget.bias", width_, width_)) {}

  int64_t width() const override { return width_; }
  bool needs_output_projection() const override { return false; }

  at::Tensor forward(const LayerContext& context, ops::Shared& x) const override {
    const kernels::Kernels& kernels = context.plan.kernels;
    return ops::ssru(kernels, ops::project(kernels, x, weights_), forget_bias_, context.input.spans,
                     context.input.positions);
  }

  at::Tensor step(const LayerContext& context, ops::Shared& x, DecoderState& state) const override {
    const kernels::Kernels& kernels = context.plan.kernels;
    return ops::ssru_step(kernels, ops::project(kernels, x, weights_), forget_bias_,
                          state.recurrent(context.site));
  }

 private:
  int64_t width_;
  Parameter weights_;  // W above W_f
  Parameter forget_bias_;
};

}  // namespace attend

#pragma once

#include "model/ops/output_loss.h"
#include "tests/support/per_tensor_optimizer.h"
#include "train/method.h"

// An optimizer and an objective that attend knows nothing of. docs/extending.md goes by them.
namespace attend {

// Momentum. A matrix moves by its velocity over that velocity's root mean square, which needs the
// matrix whole, and everything else by the velocity's sign.
class NormalizedMomentum : public PerTensorOptimizer {
 public:
  std::vector<std::string> state_names() const override { return {"velocity"}; }
  bool needs_whole_matrices() const override { return true; }

 private:
  void update(Rows& rows, double learning_rate, int64_t /*applied_steps*/) const override {
    const at::Tensor velocity = rows.state.at("velocity").lerp_(rows.gradients, 0.1);
    const at::Tensor squares = velocity.square();
    const bool is_matrix = rows.parameter.role == ParameterRole::kMatrix;
    rows.weights.addcdiv_(velocity, (is_matrix ? squares.mean() : squares).sqrt().add(1e-6),
                          -learning_rate);
  }
};

// Cross-entropy, plus a penalty on the squares of the decoder's output.
class PenalizedCrossEntropy : public Objective {
 public:
  static constexpr double kWeight = 0.01;

  std::vector<std::string> sum_names() const override { return {"loss", "nll", "penalty"}; }

  void forward_backward(Transformer& model, const Inputs& inputs, at::Tensor& sums,
                        const GradientsReady& ready) const override {
    const at::Tensor hidden = model.forward(inputs, ready);
    at::Tensor loss_and_nll = sums.slice(0, 0, 2);
    const at::Tensor gradient = ops::output_loss_and_gradients(
        model.kernels(), hidden,
        {model.output_projection(), model.classes(), inputs.targets(),
         /*smoothing=*/0},
        loss_and_nll);

    const at::Tensor counted = hidden.detach().mul(inputs.targets().ge(0).unsqueeze(1));
    const at::Tensor penalty = counted.square().sum(at::kDouble).mul(kWeight);
    sums[0].add_(penalty);
    sums[2].add_(penalty);
    ops::backpropagate(hidden, gradient.add(counted, 2 * kWeight));
  }
};

inline TrainingMethod toy_method() {
  return {std::make_shared<PenalizedCrossEntropy>(), std::make_shared<NormalizedMomentum>()};
}

}  // namespace attend

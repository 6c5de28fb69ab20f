#pragma once

#include "model/loss/objective.h"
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

// The squares of the decoder's output.
class Penalty : public LossTerm {
 public:
  static constexpr double kWeight = 0.01;

  std::string name() const override { return "penalty"; }
  at::Tensor token_losses(const Predictions& chunk) const override {
    return chunk.part_of(chunk.forward.hidden).to(at::kFloat).square().sum(1).mul(kWeight);
  }
};

inline TrainingMethod toy_method() {
  const auto objective = std::make_shared<Objective>(/*label_smoothing=*/0);
  objective->add(1, std::make_shared<Penalty>());
  return {objective, std::make_shared<NormalizedMomentum>()};
}

}  // namespace attend

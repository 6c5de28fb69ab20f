#include "train/optim/adam.h"

#include "model/ops/adam.h"

namespace attend {
namespace {

constexpr const char* kFirstMoments = "first_moments";
constexpr const char* kSecondMoments = "second_moments";

}  // namespace

std::vector<std::string> Adam::state_names() const {
  return {kFirstMoments, kSecondMoments};
}

void Adam::step(const kernels::Kernels& kernels, OwnedParameters& parameters,
                const OptimizerStep& step) const {
  ops::AdamBuffers buffers{.weights = parameters.weights,
                           .compute_weights = parameters.compute_weights,
                           .gradients = parameters.gradients,
                           .first_moments = parameters.state.at(kFirstMoments),
                           .second_moments = parameters.state.at(kSecondMoments),
                           .moving_average = parameters.moving_average};
  ops::adam(kernels, buffers,
            {.learning_rate = step.learning_rate,
             .beta1 = config_.adam_beta1,
             .beta2 = config_.adam_beta2,
             .epsilon = config_.adam_epsilon,
             .gradient_scale = step.gradient_scale,
             .clip_norm = step.clip_norm,
             .weight_decay = config_.weight_decay,
             .moving_average_decay = step.moving_average_decay,
             .norm = step.gradient_norm,
             .steps = step.applied_steps});
}

}  // namespace attend

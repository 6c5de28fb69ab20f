#include "train/optim/adam.h"

#include <algorithm>

#include "core/device/flat_tensor.h"
#include "model/parameters.h"

namespace attend {

void Adam::step(const kernels::Kernels& kernels, OwnedParameters& parameters,
                const OptimizerStep& step) const {
  update(kernels, parameters, step, parameters.range);
}

void Adam::update(const kernels::Kernels& kernels, OwnedParameters& parameters,
                  const OptimizerStep& step, Range range) const {
  const auto update_part = [&](Range part, double lr_scale) {
    const Range owned = overlap(overlap(part, range), parameters.range);
    if (owned.empty()) return;
    ops::AdamBuffers buffers = buffers_of(parameters, owned);
    ops::AdamStep settings = settings_of(step);
    settings.learning_rate *= lr_scale;
    ops::adam(kernels, buffers, settings);
  };
  if (config_.embedding_lr_scale == 1) return update_part(range, 1);
  // The embeddings are all that lies before the first layer.
  const FlatLayout& layout = parameters.layout;
  const auto is_of_layer = [](const FlatLayout::Entry& entry) {
    return entry.role != ParameterRole::kEmbedding && entry.name != kOutputBias;
  };
  const int64_t layers_begin = std::ranges::find_if(layout.entries(), is_of_layer)->offset;
  update_part({0, layers_begin}, config_.embedding_lr_scale);
  update_part({layers_begin, layout.size()}, 1);
}

ops::AdamBuffers Adam::buffers_of(OwnedParameters& parameters, Range range) const {
  const auto part = [&](const at::Tensor& flat) {
    return flat.defined() ? slice(flat, range.relative_to(parameters.range.begin)) : flat;
  };
  const std::vector<std::string> names = state_names();
  return {.weights = part(parameters.weights),
          .compute_weights = part(parameters.compute_weights),
          .gradients = part(parameters.gradients),
          .first_moments = part(parameters.state.at(names[0])),
          .second_moments = part(parameters.state.at(names[1])),
          .moving_average = part(parameters.moving_average)};
}

ops::AdamStep Adam::settings_of(const OptimizerStep& step) const {
  return {.learning_rate = step.learning_rate,
          .beta1 = config_.adam_beta1,
          .beta2 = config_.adam_beta2,
          .epsilon = config_.adam_epsilon,
          .gradient_scale = step.gradient_scale,
          .clip_norm = step.clip_norm,
          .weight_decay = config_.weight_decay,
          .moving_average_decay = step.moving_average_decay,
          .norm = step.gradient_norm,
          .steps = step.applied_steps};
}

}  // namespace attend

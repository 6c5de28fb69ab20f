#include "train/optimizer.h"

#include <ATen/ops/zeros.h>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"
#include "model/ops/adam.h"

namespace attend {

template <class Body>
void Optimizer::for_owned(Body body) const {
  int64_t kept = 0;
  for (const Reducer::Owned& owned : reducer_.owned()) {
    body(owned.range, Range{kept, kept + owned.range.size()});
    kept += owned.range.size();
  }
}

Optimizer::Optimizer(const TrainConfig& config, Transformer& model, const World& world,
                     Communicator& communicator, Reducer& reducer)
    : config_(config),
      model_(model),
      is_first_rank_(world.is_first()),
      communicator_(communicator),
      reducer_(reducer) {
  int64_t size = 0;
  for_owned([&](Range /*flat*/, Range kept) { size = kept.end; });
  const auto options = model.parameters().buffers().weights.options();
  first_moments_ = at::zeros({size}, options);
  second_moments_ = at::zeros({size}, options);
  if (config.moving_average > 0) moving_average_ = at::zeros({size}, options);
  updates_ = at::zeros({}, options.dtype(at::kLong));
  squared_norm_ = at::zeros({}, options.dtype(at::kDouble));
}

const at::Tensor& Optimizer::squared_norm() {
  const at::Tensor& gradients = model_.parameters().buffers().gradients;
  clear(squared_norm_);
  for (const auto& [range, shared] : reducer_.owned()) {
    if (shared && reducer_.is_sharded() && !is_first_rank_) continue;  // counted once in the sum
    ops::add_squares(model_.kernels(), slice(gradients, range), squared_norm_);
  }
  if (reducer_.is_sharded()) communicator_.run(Collective::kAllReduce, squared_norm_);
  return squared_norm_;
}

void Optimizer::step(double learning_rate, double gradient_scale, const at::Tensor& norm) {
  const timing::Scope phase(timing::phases(), "optimizer");
  const ops::FlatBuffers& buffers = model_.parameters().buffers();
  const ops::AdamStep step{.learning_rate = learning_rate,
                           .beta1 = config_.adam_beta1,
                           .beta2 = config_.adam_beta2,
                           .epsilon = config_.adam_epsilon,
                           .gradient_scale = gradient_scale,
                           .clip_norm = config_.clip_norm,
                           .weight_decay = config_.weight_decay,
                           .average_decay = config_.moving_average,
                           .norm = norm,
                           .steps = updates_};
  ops::count_step(model_.kernels(), squared_norm(), step);
  for_owned([&](Range flat, Range kept) {
    ops::adam(
        model_.kernels(),
        {slice(buffers.weights, flat), slice(buffers.compute_weights, flat),
         slice(buffers.gradients, flat), slice(first_moments_, kept), slice(second_moments_, kept),
         moving_average_.defined() ? slice(moving_average_, kept) : at::Tensor()},
        step);
  });
  if (!reducer_.is_sharded()) return;
  reducer_.gather(buffers.weights);
  model_.parameters().assign(buffers.weights);
  clear(buffers.gradients);  // Adam has cleared only this rank's share
}

at::Tensor Optimizer::whole(const at::Tensor& owned_values) {
  if (!reducer_.is_sharded()) return owned_values;
  const at::Tensor values =
      at::zeros({model_.parameters().layout().size()}, owned_values.options());
  for_owned([&](Range flat, Range kept) { slice(values, flat).copy_(slice(owned_values, kept)); });
  reducer_.gather(values);
  return values;
}

std::vector<Slot> Optimizer::state() {
  std::vector<Slot> slots{{kFirstMoments, whole(first_moments_)},
                          {kSecondMoments, whole(second_moments_)}};
  if (moving_average_.defined()) slots.push_back({kMovingAverage, whole(moving_average_)});
  return slots;
}

int64_t Optimizer::updates() const {
  return updates_.item<int64_t>();
}

void Optimizer::restore(const std::vector<Slot>& state, int64_t updates) {
  for_owned([&](Range flat, Range kept) {
    slice(first_moments_, kept).copy_(slice(state[0].values, flat));
    slice(second_moments_, kept).copy_(slice(state[1].values, flat));
    if (!moving_average_.defined()) return;
    const at::Tensor& weights = model_.parameters().buffers().weights;
    slice(moving_average_, kept).copy_(slice(state.size() > 2 ? state[2].values : weights, flat));
  });
  updates_.fill_(updates);
}

}  // namespace attend

#include "train/optim/distributed_optimizer.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include "checkpoint/manifest.h"
#include "core/base/timing.h"
#include "core/device/flat_tensor.h"
#include "model/ops/adam.h"

namespace attend {

static at::Tensor& slot_of(OwnedParameters& part, const std::string& name) {
  return name == kMovingAverage ? part.moving_average : part.state[name];
}

DistributedOptimizer::DistributedOptimizer(const Optimizer& optimizer,
                                           const OptimizerConfig& config, Transformer& model,
                                           const Partition& partition, Communicator& communicator,
                                           WeightGather& gather)
    : optimizer_(optimizer),
      config_(config),
      model_(model),
      partition_(partition),
      communicator_(communicator),
      gather_(gather) {
  const ops::FlatBuffers& buffers = model.parameters().buffers();
  const at::TensorOptions options = buffers.weights.options();
  for (const Range range : partition.optimizer_ranges()) {
    OwnedParameters& part =
        owned_.emplace_back(partition.layout(), range, slice(buffers.weights, range),
                            slice(buffers.compute_weights, range), slice(buffers.gradients, range));
    for (const std::string& name : slot_names())
      slot_of(part, name) = at::zeros({range.size()}, options);
  }
  applied_steps_ = at::zeros({}, options.dtype(at::kLong));
  squared_norm_ = at::zeros({}, options.dtype(at::kDouble));
}

void DistributedOptimizer::step(double learning_rate, double gradient_scale,
                                at::Tensor& gradient_norm) {
  const timing::Scope phase(timing::phases(), "optimizer");
  const kernels::Kernels& kernels = model_.kernels();

  clear(squared_norm_);
  for (OwnedParameters& part : owned_) {
    ops::unscale_and_add_squares(kernels, part.gradients, model_.loss_scale(), squared_norm_);
  }
  if (partition_.is_sharded()) communicator_.all_reduce(squared_norm_);
  ops::norm_and_count(kernels, squared_norm_, gradient_scale, gradient_norm, applied_steps_);

  for (OwnedParameters& part : owned_) {
    optimizer_.step(kernels, part,
                    {.learning_rate = learning_rate,
                     .gradient_scale = gradient_scale,
                     .clip_norm = config_.clip_norm,
                     .moving_average_decay = config_.moving_average,
                     .gradient_norm = gradient_norm,
                     .applied_steps = applied_steps_});
  }
  if (partition_.is_sharded()) share_weights();
}

void DistributedOptimizer::swap_in_moving_average() {
  gather_.await();
  for (OwnedParameters& part : owned_) {
    at::Tensor& spare = part.gradients;  // all zero between steps
    spare.copy_(part.weights);
    part.weights.copy_(part.moving_average);
    part.moving_average.copy_(spare);
    part.compute_weights.copy_(part.weights);
  }
  share_weights();
}

// After this rank has changed its share of the weights, and used its share of the gradients.
void DistributedOptimizer::share_weights() {
  gather_.start();
  clear(model_.parameters().buffers().gradients);
}

std::vector<std::string> DistributedOptimizer::slot_names() const {
  std::vector<std::string> names = optimizer_.state_names();
  if (config_.moving_average > 0) names.emplace_back(kMovingAverage);
  return names;
}

// Sharded state passes through the gradients' buffer, which is free between steps. So a save takes
// none of a GPU's memory.
std::vector<Slot> DistributedOptimizer::state() {
  gather_.await();
  at::Tensor& spare = model_.parameters().buffers().gradients;
  const Range share = overlap(partition_.own_share(), partition_.layout().trainable());
  std::vector<Slot> slots;
  for (const std::string& name : slot_names()) {
    if (!partition_.is_sharded()) {
      slots.push_back({name, slot_of(owned_.front(), name), owned_.front().range});
      continue;
    }
    for (OwnedParameters& part : owned_) part.gradients.copy_(slot_of(part, name));
    communicator_.all_gather_buckets(spare, partition_);
    slots.push_back(
        {name, at::empty({share.size()}, at::kFloat).copy_(slice(spare, share)), share});
    clear(spare);
  }
  return slots;
}

void DistributedOptimizer::set_state(std::span<const Slot> slots) {
  if (!partition_.is_sharded()) return;  // the slots are the state itself
  at::Tensor& spare = model_.parameters().buffers().gradients;
  for (const auto& [name, values, range] : slots) {
    slice(spare, range).copy_(values);
    communicator_.all_gather(spare, partition_);
    for (OwnedParameters& part : owned_) slot_of(part, name).copy_(part.gradients);
    clear(spare);
  }
}

}  // namespace attend

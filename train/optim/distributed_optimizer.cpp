#include "train/optim/distributed_optimizer.h"

#include <ATen/ops/zeros.h>

#include "checkpoint/manifest.h"
#include "core/base/timing.h"
#include "core/device/flat_tensor.h"
#include "model/ops/adam.h"

namespace attend {

DistributedOptimizer::DistributedOptimizer(const Optimizer& optimizer, const TrainConfig& config,
                                           Transformer& model, const Partition& partition,
                                           Communicator& communicator, WeightGather& gather)
    : optimizer_(optimizer),
      config_(config),
      model_(model),
      partition_(partition),
      communicator_(communicator),
      gather_(gather),
      owned_{partition.layout(), partition.optimizer_range()} {
  const ops::FlatBuffers& buffers = model.parameters().buffers();
  owned_.weights = slice(buffers.weights, owned_.range);
  owned_.compute_weights = slice(buffers.compute_weights, owned_.range);
  owned_.gradients = slice(buffers.gradients, owned_.range);

  const at::TensorOptions options = buffers.weights.options();
  for (const std::string& name : optimizer.state_names()) {
    owned_.state[name] = at::zeros({owned_.range.size()}, options);
  }
  if (config.moving_average > 0) owned_.moving_average = at::zeros({owned_.range.size()}, options);
  applied_steps_ = at::zeros({}, options.dtype(at::kLong));
  squared_norm_ = at::zeros({}, options.dtype(at::kDouble));
}

void DistributedOptimizer::step(double learning_rate, double gradient_scale,
                                at::Tensor& gradient_norm) {
  const timing::Scope phase(timing::phases(), "optimizer");
  const kernels::Kernels& kernels = model_.kernels();
  const bool owns_any = !owned_.range.empty();  // a small model may not go round many ranks

  clear(squared_norm_);
  if (owns_any) ops::add_squares(kernels, owned_.gradients, squared_norm_);
  if (partition_.is_sharded()) communicator_.all_reduce(squared_norm_);
  ops::norm_and_count(kernels, squared_norm_, gradient_scale, gradient_norm, applied_steps_);

  if (owns_any) {
    optimizer_.step(kernels, owned_,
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
  at::Tensor& spare = owned_.gradients;  // all zero between steps
  spare.copy_(owned_.weights);
  owned_.weights.copy_(owned_.moving_average);
  owned_.moving_average.copy_(spare);
  owned_.compute_weights.copy_(owned_.weights);
  share_weights();
}

// After this rank has changed its share of the weights, and used its share of the gradients.
void DistributedOptimizer::share_weights() {
  gather_.start();
  clear(model_.parameters().buffers().gradients);
}

std::vector<Slot> DistributedOptimizer::state() const {
  std::vector<Slot> slots;
  for (const std::string& name : optimizer_.state_names()) {
    slots.push_back({name, owned_.state.at(name), owned_.range});
  }
  if (owned_.moving_average.defined()) {
    slots.push_back({kMovingAverage, owned_.moving_average, owned_.range});
  }
  return slots;
}

}  // namespace attend

#pragma once

#include <span>
#include <vector>

#include "checkpoint/distributed/slot.h"
#include "comm/communicator.h"
#include "model/transformer.h"
#include "train/optim/optimizer.h"
#include "train/optim/weight_gather.h"

namespace attend {

// Runs an Optimizer on this rank's part of the parameters, and holds its state for that part: all
// of them, or with comm.shard_optimizer the Partition's optimizer_ranges().
class DistributedOptimizer {
 public:
  DistributedOptimizer(const Optimizer& optimizer, const OptimizerConfig& config,
                       Transformer& model, const Partition& partition, Communicator& communicator,
                       WeightGather& gather);

  // Updates the weights from the summed gradients times `gradient_scale`, and clears the gradients.
  // It also divides them by the model's loss scale, if that has one.
  // Writes the norm of the scaled gradients to `gradient_norm`, an fp64 scalar on the device. It is
  // the same on every rank, and if it is not finite they all skip the step.
  // If sharded, the other ranks' new weights are left on their way, in the WeightGather.
  void step(double learning_rate, double gradient_scale, at::Tensor& gradient_norm);

  // Exchanges the weights and their moving average. A second call undoes it, to the bit.
  void swap_in_moving_average();

  // The optimizer's state, and last any moving average. Between two steps, all ranks call it
  // together. If sharded, each gets a copy on the host of what lies in its share of a checkpoint.
  std::vector<Slot> state();
  // After a checkpoint was loaded into those. All ranks call it together.
  void set_state(std::span<const Slot> slots);
  int64_t applied_steps() const { return applied_steps_.item<int64_t>(); }
  void set_applied_steps(int64_t steps) { applied_steps_.fill_(steps); }

 private:
  std::vector<std::string> slot_names() const;
  void share_weights();

  const Optimizer& optimizer_;
  OptimizerConfig config_;
  Transformer& model_;
  const Partition& partition_;
  Communicator& communicator_;
  WeightGather& gather_;
  std::vector<OwnedParameters> owned_;  // a small model may not go round many ranks
  at::Tensor applied_steps_;
  at::Tensor squared_norm_;
};

}  // namespace attend

#pragma once

#include <span>
#include <vector>

#include "checkpoint/distributed/slot.h"
#include "comm/communicator.h"
#include "model/transformer.h"
#include "train/optim/optimizer.h"
#include "train/optim/weight_gather.h"

namespace attend {

// Runs an Optimizer on the parameters that this rank updates, and holds the optimizer's state for
// them. A rank updates all trained parameters, or with comm.shard_optimizer (as in ZeRO-1) only the
// Partition's optimizer_ranges().
class DistributedOptimizer {
 public:
  DistributedOptimizer(const Optimizer& optimizer, const OptimizerConfig& config,
                       Transformer& model, const Partition& partition, Communicator& communicator,
                       WeightGather& gather);

  // Updates the weights from the summed gradients times `gradient_scale`, and clears the gradients.
  // In fp16 the gradients are first divided by the loss scale.
  //
  // Writes the norm of the scaled gradients to `gradient_norm`, an fp64 scalar on the device. The
  // norm is the same on every rank, and if it is not finite all ranks skip the step.
  //
  // With a sharded optimizer, the other ranks' new weights are still arriving when this returns:
  // see WeightGather.
  void step(double learning_rate, double gradient_scale, at::Tensor& gradient_norm);

  // Swaps the weights with their exponential moving average (EMA). A second call undoes it exactly.
  void swap_in_moving_average();

  // Returns a Slot for each kind of optimizer state, and last one for the EMA if it is kept. All
  // ranks call this together, between two steps. With a sharded optimizer, a Slot is a host copy of
  // this rank's share of a checkpoint. Otherwise it is the state itself.
  std::vector<Slot> state();
  // Takes back the Slots from state(), after a checkpoint was loaded into them. All ranks call this
  // together.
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
  std::vector<OwnedParameters> owned_;  // may be empty, with a small model on many ranks
  at::Tensor applied_steps_;
  at::Tensor squared_norm_;
};

}  // namespace attend

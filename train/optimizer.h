#pragma once

#include <vector>

#include "checkpoint/distributed/slot.h"
#include "checkpoint/manifest.h"
#include "comm/reducer.h"
#include "core/config/config.h"
#include "model/transformer.h"

namespace attend {

// Adam over the stretches of the flat buffers whose summed gradients this rank gets: all of them,
// or with comm.shard_optimizer a share, for which alone it then keeps the moments.
class Optimizer {
 public:
  Optimizer(const TrainConfig& config, Transformer& model, const World& world,
            Communicator& communicator, Reducer& reducer);

  // Updates the weights from the summed gradients times `gradient_scale`, and clears the gradients.
  // Writes the norm of that product to `norm`, an fp64 scalar on the device. It is the same on
  // every rank, and if it is not finite they all skip the update.
  void step(double learning_rate, double gradient_scale, const at::Tensor& norm);

  // For checkpoints: both moments and any moving average, whole, whatever the sharding. All ranks
  // call these together. An average that `restore` is not given starts anew, from the weights.
  std::vector<Slot> state();
  int64_t updates() const;
  void restore(const std::vector<Slot>& state, int64_t updates);

 private:
  const at::Tensor& squared_norm();
  at::Tensor whole(const at::Tensor& owned_values);
  // Calls body(range in the flat buffers, range in the moments) for each owned stretch.
  template <class Body>
  void for_owned(Body body) const;

  TrainConfig config_;
  Transformer& model_;
  bool is_first_rank_;
  Communicator& communicator_;
  Reducer& reducer_;
  at::Tensor first_moments_;
  at::Tensor second_moments_;
  at::Tensor moving_average_;  // undefined unless train.moving_average
  at::Tensor updates_;
  at::Tensor squared_norm_;
};

}  // namespace attend

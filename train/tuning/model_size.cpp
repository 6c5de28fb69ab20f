#include "train/tuning/model_size.h"

#include "core/device/memory.h"
#include "model/transformer.h"

namespace attend {

void check_model_fits(World& world, const Config& config, const Optimizer& optimizer,
                      const TokenSpace& tokens, at::Device device) {
  world.together([&] {
    const FlatLayout layout = layout_of(config.model, tokens, config.optimizer.freeze);
    const int64_t parameters = layout.parameters();
    const double slots =
        optimizer.state_names().size() + (config.optimizer.moving_average > 0 ? 1 : 0);
    const double state =
        slots * layout.trainable_parameters() / (config.comm.shard_optimizer ? world.size() : 1);
    const double needed = (2 * parameters + state) * sizeof(float);
    const double capacity = memory_capacity_bytes(device, world.local_size());
    if (needed <= capacity) return;
    throw InputError(
        "{:.0f}M parameters need {:.1f} GB a rank to train, but it has {:.1f}: use a smaller model",
        parameters / 1e6, needed / 1e9, capacity / 1e9);
  });
}

}  // namespace attend

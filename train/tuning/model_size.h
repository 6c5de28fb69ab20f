#pragma once

#include <c10/core/Device.h>

#include "comm/world.h"
#include "core/config/config.h"
#include "core/token_space.h"
#include "train/optim/optimizer.h"

namespace attend {

// Refuses a model whose weights, gradients and optimizer state alone exceed the device's memory,
// before any is taken: a host would grant it, and then kill the process.
void check_model_fits(World& world, const Config& config, const Optimizer& optimizer,
                      const TokenSpace& tokens, at::Device device);

}  // namespace attend

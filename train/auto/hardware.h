#pragma once

#include "comm/world.h"
#include "core/config/config.h"

namespace attend {

// A job's hardware, as the recipe auto sees it. Its speed is nominal: it follows from the kind and
// number of cores or cards and from no timing, so that the same command chooses the same model. The
// defaults are one core of a CPU with bf16.
struct Hardware {
  static constexpr double kFlopsOfBf16Core = 4.2e11;

  double flops = kFlopsOfBf16Core;  // of all ranks together, in training a very wide model
  bool is_gpu = false;
  int64_t ranks = 1;

  // All ranks call it together, once they have their cores.
  static Hardware of(World& world, const RuntimeConfig& runtime, at::Device device);

  // An estimate of the time of a step that has `step_flops`, in a model of that width.
  double step_seconds(double step_flops, int64_t d_model) const;
};

}  // namespace attend

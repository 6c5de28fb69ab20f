#pragma once

#include "checkpoint/manifest.h"
#include "core/config/config.h"
#include "core/data_position.h"

// When a run ends: at its last step or epoch, by early stopping, or by divergence.
namespace attend {

// A run after `step` steps. A checkpoint holds all of it.
struct RunPoint {
  int64_t step = 0;
  DataPosition position;
  StoppingState stopping;
};

// `nll` is that of the first validation set.
void count_validation(double nll, StoppingState& state);

bool has_stopped_early(const TrainConfig& config, const RunPoint& point);
bool is_finished(const TrainConfig& config, const RunPoint& point);

// One step in many may overflow, and is only skipped. So many in a row will not mend themselves.
inline constexpr int64_t kSkipsUntilDiverged = 20;

}  // namespace attend

#pragma once

#include <optional>
#include <string>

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

bool has_stopped_early(const StoppingConfig& config, const RunPoint& point);
bool is_finished(const StoppingConfig& config, const RunPoint& point);

// `loss` is the step's, for each target token.
void count_step(const StoppingConfig& config, double loss, bool was_skipped, StoppingState& state);

// While this holds the older checkpoints are the ones worth having, and none is removed.
bool is_in_trouble(const StoppingState& state);

// Why the run must fail, if it must. One step in many may overflow, and a loss may spike and come
// back, so both get some time; but no run is done with its loss blown up.
std::optional<std::string> divergence(const StoppingConfig& config, const RunPoint& point);

}  // namespace attend

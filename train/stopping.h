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

// Updates the state by which divergence is detected: skipped steps, and an EMA of the loss. `loss`
// is the step's mean over its target tokens.
void count_step(const StoppingConfig& config, double loss, bool was_skipped, StoppingState& state);

// Forgets the earlier losses, since later ones measure something else. A loss that has already
// blown up stays so.
void expect_jump_in_loss(StoppingState& state);

// Whether the last steps were skipped or had a far higher loss than before. The older checkpoints
// are then the ones worth having, and none is removed.
bool is_in_trouble(const StoppingState& state);

// Returns the error message if the run has diverged. A few steps may overflow, and a loss may spike
// and come back, so both get some steps to recover. But a run that ends with its loss blown up has
// diverged.
std::optional<std::string> divergence(const StoppingConfig& config, const RunPoint& point);

}  // namespace attend

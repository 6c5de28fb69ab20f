#include "train/stopping.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace attend {

bool has_stopped_early(const StoppingConfig& config, const RunPoint& point) {
  return point.stopping.is_out_of_patience(config.patience);
}

bool is_finished(const StoppingConfig& config, const RunPoint& point) {
  return (config.steps > 0 && point.step >= config.steps) ||
         (config.epochs > 0 && point.position.epoch >= config.epochs) ||
         has_stopped_early(config, point);
}

void count_step(const StoppingConfig& config, double loss, bool was_skipped, StoppingState& state) {
  constexpr double kEmaWeight = 0.1;
  constexpr double kLeastRise = 1;  // in nats: near a loss of 0, noise alone gives any ratio
  state.skipped_in_a_row = was_skipped ? state.skipped_in_a_row + 1 : 0;
  if (was_skipped || !std::isfinite(loss)) return;
  double& recent = state.recent_loss;
  double& lowest = state.lowest_recent_loss;
  recent = std::isfinite(recent) ? std::lerp(recent, loss, kEmaWeight) : loss;
  lowest = std::min(lowest, recent);
  const auto is_high = [&](double value) {
    return config.divergence_ratio > 0 &&
           value > std::max(config.divergence_ratio * lowest, lowest + kLeastRise);
  };
  state.high_loss_steps = is_high(loss) ? state.high_loss_steps + 1 : 0;
  state.blown_up_steps =
      is_high(recent) ? std::max(state.blown_up_steps + 1, state.high_loss_steps) : 0;
}

void expect_jump_in_loss(StoppingState& state) {
  if (state.blown_up_steps == 0) state.recent_loss = state.lowest_recent_loss = INFINITY;
}

bool is_in_trouble(const StoppingState& state) {
  return state.skipped_in_a_row > 0 || state.blown_up_steps > 0 || state.high_loss_steps > 0;
}

std::optional<std::string> divergence(const StoppingConfig& config, const RunPoint& point) {
  constexpr int64_t kMostSkips = 20;
  constexpr int64_t kMostBlownUpSteps = 1000;
  const StoppingState& state = point.stopping;
  if (state.skipped_in_a_row >= kMostSkips) {
    return fmt::format(
        "training has diverged: the {} steps up to step {} were not finite. Lower the learning "
        "rate or lengthen the warm-up",
        state.skipped_in_a_row, point.step);
  }
  if (state.blown_up_steps < (is_finished(config, point) ? 1 : kMostBlownUpSteps)) return {};
  return fmt::format(
      "training has diverged: the loss was down to {:.3g}, blew up after step {}, and is {:.3g}.\n"
      "  Remove the checkpoints after that step, and go on with a lower learning rate.\n"
      "  Or give train.divergence_ratio=0 to accept the run as it is",
      state.lowest_recent_loss, point.step - state.blown_up_steps, state.recent_loss);
}

}  // namespace attend

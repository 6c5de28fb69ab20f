#include "train/stopping.h"

namespace attend {

void count_validation(double nll, StoppingState& state) {
  const bool has_fallen = nll < state.lowest_valid_nll;  // never true of a NaN
  if (has_fallen) state.lowest_valid_nll = nll;
  state.stale_validations = has_fallen ? 0 : state.stale_validations + 1;
}

bool has_stopped_early(const TrainConfig& config, const RunPoint& point) {
  return config.patience > 0 && point.stopping.stale_validations >= config.patience;
}

bool is_finished(const TrainConfig& config, const RunPoint& point) {
  return (config.steps > 0 && point.step >= config.steps) ||
         (config.epochs > 0 && point.position.epoch >= config.epochs) ||
         has_stopped_early(config, point);
}

}  // namespace attend

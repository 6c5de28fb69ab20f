#include "train/schedule.h"

#include <algorithm>

namespace attend {
namespace {

bool is_multiple(int64_t count, int64_t period) {
  return period > 0 && count % period == 0;
}

}  // namespace

bool is_time_to_report(const TrainConfig& config, const RunPoint& point) {
  return is_multiple(point.step, config.log_every) || is_finished(config, point);
}

bool is_time_to_validate(const Config& config, const RunPoint& point) {
  const TrainConfig& train = config.train;
  return (train.valid_every > 0 &&
          (is_multiple(point.step, train.valid_every) || is_finished(train, point))) ||
         (config.checkpoint.keep_best > 0 && is_time_to_save(config, point));
}

bool is_time_to_save(const Config& config, const RunPoint& point) {
  const CheckpointConfig& checkpoint = config.checkpoint;
  const bool by_step = is_multiple(point.step - checkpoint.first_step, checkpoint.every_steps);
  const bool by_epoch =
      point.position.pair == 0 && is_multiple(point.position.epoch, checkpoint.every_epochs);
  return is_finished(config.train, point) ||
         (point.step >= checkpoint.first_step && (by_step || by_epoch));
}

double fraction_done(const TrainConfig& config, const RunPoint& point, int64_t pairs) {
  const double epochs = point.position.epoch + static_cast<double>(point.position.pair) / pairs;
  return std::max(config.steps > 0 ? static_cast<double>(point.step) / config.steps : 0,
                  config.epochs > 0 ? epochs / config.epochs : 0);
}

}  // namespace attend

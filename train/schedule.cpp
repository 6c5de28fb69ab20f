#include "train/schedule.h"

namespace attend {
namespace {

bool is_multiple(int64_t count, int64_t period) {
  return period > 0 && count % period == 0;
}

}  // namespace

bool is_time_to_report(const TrainConfig& config, const RunPoint& point) {
  return is_multiple(point.step, config.log_every) || is_finished(config, point);
}

bool is_time_to_reweight(const TrainConfig& config, const RunPoint& point) {
  return config.reweight_step > 0 && point.step == config.reweight_step;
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

}  // namespace attend

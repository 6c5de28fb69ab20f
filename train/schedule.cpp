#include "train/schedule.h"

namespace attend {
namespace {

bool is_multiple(int64_t count, int64_t period) {
  return period > 0 && count % period == 0;
}

}  // namespace

bool samples_softmax(const Config& config, const RunLength& length, const RunPoint& point) {
  return config.loss.sampled_softmax > 0 &&
         length.fraction_done(point) < 1 - config.loss.full_softmax_share;
}

bool is_time_to_report(const Config& config, const RunPoint& point) {
  return is_multiple(point.step, config.runtime.log_every) || is_finished(config.stopping, point);
}

bool is_time_to_validate(const Config& config, const RunPoint& point) {
  return (config.validation.valid_every > 0 &&
          (is_multiple(point.step, config.validation.valid_every) ||
           is_finished(config.stopping, point))) ||
         (config.checkpoint.keep_best > 0 && is_time_to_save(config, point));
}

bool is_time_to_save(const Config& config, const RunPoint& point) {
  const CheckpointConfig& checkpoint = config.checkpoint;
  const bool by_step = is_multiple(point.step - checkpoint.first_step, checkpoint.every_steps);
  const bool by_epoch =
      point.position.pair == 0 && is_multiple(point.position.epoch, checkpoint.every_epochs);
  return is_finished(config.stopping, point) ||
         (point.step >= checkpoint.first_step && (by_step || by_epoch));
}

}  // namespace attend

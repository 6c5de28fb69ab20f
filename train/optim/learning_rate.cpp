#include "train/optim/learning_rate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace attend {
namespace {

// 1 until the decay begins, which is never within the warm-up, and 0 at the run's end. It is taken
// before the step, so the last step still learns.
double decay_left(const Config& config, const RunLength& length, const RunPoint& point) {
  const double after_warmup =
      1 - static_cast<double>(config.optimizer.warmup_steps) / length.steps();
  const double span = std::min(config.optimizer.decay_share, after_warmup);
  return span > 0 ? std::clamp((1 - length.fraction_done(point)) / span, 0.0, 1.0) : 1;
}

}  // namespace

double peak_learning_rate(const Config& config) {
  const double papers_peak =
      1 / std::sqrt(config.model.d_model * static_cast<double>(config.optimizer.warmup_steps));
  return config.optimizer.peak_lr.value_or(config.optimizer.lr_scale.value_or(1) * papers_peak);
}

static double scheduled_rate(const Config& config, const RunLength& length, const RunPoint& point) {
  const auto warmup = static_cast<double>(config.optimizer.warmup_steps);
  const double peak = peak_learning_rate(config);
  const int64_t step = point.step + 1;
  if (step <= config.optimizer.warmup_steps) return peak * (step / warmup);
  switch (config.optimizer.schedule) {
    case LrSchedule::kInverseSqrt:
      return peak * std::sqrt(warmup / step);
    case LrSchedule::kLinear:
      return peak * decay_left(config, length, point);
    case LrSchedule::kCosine:
      return peak * (1 - std::cos(std::numbers::pi * decay_left(config, length, point))) / 2;
    case LrSchedule::kConstant:
      break;
  }
  return peak;
}

double learning_rate(const Config& config, const RunLength& length, const RunPoint& point) {
  const double share = config.optimizer.cooldown_share;
  const double cooling =
      share > 0 ? std::clamp((1 - length.fraction_done(point)) / share, 0.0, 1.0) : 1;
  return cooling * scheduled_rate(config, length, point);
}

}  // namespace attend

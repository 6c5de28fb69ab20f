#include "train/optim/learning_rate.h"

#include <algorithm>
#include <cmath>

namespace attend {

double learning_rate(const Config& config, int64_t step) {
  const auto warmup = static_cast<double>(config.train.warmup_steps);
  const double papers_peak = 1 / std::sqrt(config.model.d_model * warmup);
  const double peak =
      config.train.peak_lr.value_or(config.train.lr_scale.value_or(1) * papers_peak);
  return peak * std::min(step / warmup, std::sqrt(warmup / step));
}

}  // namespace attend

#include "train/optim/weight_decay.h"

#include <algorithm>

#include "train/optim/learning_rate.h"

namespace attend {

double effective_weight_decay(const Config& config, const RunLength& length) {
  const double steps = config.optimizer.weight_decay_epochs * length.steps_an_epoch();
  const double rate_sum = peak_learning_rate(config) * steps;
  return rate_sum > 0 ? std::min(config.optimizer.weight_decay, 1 / rate_sum)
                      : config.optimizer.weight_decay;
}

}  // namespace attend

#include "train/timed/pace_meter.h"

#include <algorithm>
#include <utility>

namespace attend {

// A longer measurement is a better one, but a decay cannot begin until it is over.
static double measuring_window(const OptimizerConfig& optimizer, double seconds_left) {
  constexpr double kLeastShare = 0.05, kLargestShare = 0.2, kMostSeconds = 300;
  const double before_decay = 1 - (optimizer.decays_to_zero() ? optimizer.decay_share : 0);
  return std::min(seconds_left * std::clamp(0.8 * before_decay, kLeastShare, kLargestShare),
                  kMostSeconds);
}

PaceMeter::PaceMeter(const Config& config, double seconds_left)
    : window_seconds_(measuring_window(config.optimizer, seconds_left)) {}

void PaceMeter::count_step(int64_t softmax_columns) {
  // The first seconds are slower, as kernels are generated and memory is first touched. They count
  // only until there is a later step.
  constexpr double kColdShare = 0.3, kMostColdSeconds = 10;
  if (!is_warm_ && seconds_ >= std::min(kColdShare * window_seconds_, kMostColdSeconds)) {
    is_warm_ = true;
    seconds_ = columns_ = steps_ = 0;
  }
  seconds_ += std::exchange(clock_, {}).seconds();
  columns_ += softmax_columns;
  ++steps_;
}

bool PaceMeter::is_done(bool is_stopping) const {
  constexpr double kEnoughSeconds = 20;
  return steps_ > 0 &&
         since_start_.seconds() >=
             (is_stopping ? std::min(window_seconds_, kEnoughSeconds) : window_seconds_);
}

}  // namespace attend

#pragma once

#include "core/base/progress.h"
#include "core/config/config.h"

namespace attend {

// Times the first steps of a run that has train.minutes.
class PaceMeter {
 public:
  // `seconds_left` of the run's minutes remain as its steps begin.
  PaceMeter(const Config& config, double seconds_left);

  // A step's time counts from the last call of count_step() or restart_clock(). `softmax_columns`
  // is how many pieces the step scored each token against.
  void count_step(int64_t softmax_columns);
  void restart_clock() { clock_.restart(); }

  // Whether it is time to fix the plan. A run that is stopping makes do with a shorter measurement.
  bool is_done(bool is_stopping) const;

  double step_seconds() const { return seconds_ / steps_; }
  int64_t softmax_columns() const { return columns_ / steps_; }  // the mean

 private:
  double window_seconds_;
  Stopwatch since_start_;
  Stopwatch clock_;
  bool is_warm_ = false;
  // Sums over the steps that count
  int64_t steps_ = 0;
  int64_t columns_ = 0;
  double seconds_ = 0;
};

}  // namespace attend

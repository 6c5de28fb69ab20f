#pragma once

#include "core/config/config.h"
#include "data/corpus.h"
#include "train/stopping.h"

namespace attend {

// How long a run will be, unless it stops early. A run ends at train.steps or at train.epochs,
// whichever comes first. Its length in the other unit is an estimate, from the config and the data
// alone. A timed run has a length of 0 until its plan is fixed.
class RunLength {
 public:
  RunLength(const Config& config, const Corpus& corpus);
  RunLength(const Config& config, int64_t pairs_per_epoch, double steps_an_epoch);

  int64_t steps() const;
  double epochs() const;
  double steps_an_epoch() const { return steps_an_epoch_; }
  bool ends_by_epochs() const;

  double epochs_done(const RunPoint& point) const;
  // From 0 to 1, and not an estimate: the larger of steps / train.steps and epochs / train.epochs.
  double fraction_done(const RunPoint& point) const;

 private:
  int64_t most_steps_;   // 0 is no limit
  int64_t most_epochs_;  // 0 is no limit
  int64_t pairs_per_epoch_;
  double steps_an_epoch_;
  int64_t reweight_step_ = INT64_MAX;
  int64_t pairs_a_later_epoch_ = 0;  // after reweight_step_
};

}  // namespace attend

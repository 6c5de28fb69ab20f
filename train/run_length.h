#pragma once

#include "core/config/config.h"
#include "data/corpus.h"
#include "train/stopping.h"

namespace attend {

// How long a run will be, unless it stops early. Of its steps and its epochs, the one that is not
// set is an estimate, which follows from the config and the data alone.
class RunLength {
 public:
  RunLength(const Config& config, const Corpus& corpus);
  RunLength(const Config& config, int64_t pairs_an_epoch, double steps_an_epoch);

  int64_t steps() const;
  double epochs() const;
  double steps_an_epoch() const { return steps_an_epoch_; }
  bool ends_by_epochs() const;

  double epochs_done(const RunPoint& point) const;
  // From 0 to 1, exactly: by the steps or by the pairs seen, whichever limit is nearer.
  double fraction_done(const RunPoint& point) const;

 private:
  int64_t most_steps_;
  int64_t most_epochs_;
  int64_t pairs_an_epoch_;
  double steps_an_epoch_;
  int64_t reweight_step_ = INT64_MAX;
  int64_t pairs_a_later_epoch_ = 0;
};

}  // namespace attend

#pragma once

#include <atomic>

#include "comm/world.h"
#include "core/progress.h"
#include "train/job.h"
#include "train/replica.h"
#include "train/reporter.h"
#include "train/schedule.h"

namespace attend {

// One rank of a run, from its first step or its newest checkpoint to its end.
class Trainer {
 public:
  Trainer(World& world, const Job& job, at::Device device);

  // Returns kDone, or kStoppedEarly after a checkpoint if `stop_requested` was set on any rank.
  ExitStatus run(const std::atomic<bool>& stop_requested);

 private:
  // What only one rank may know, agreed on after every step.
  struct Decisions {
    bool stop;
    bool save_by_clock;
  };

  ExitStatus train(const std::atomic<bool>& stop_requested);
  void restore();
  void introduce() const;
  Decisions decide(bool stop_requested);
  void validate();
  void save(CheckpointKind kind);
  ExitStatus finish();

  World& world_;
  const Job& job_;
  const Config& config_;
  int64_t micro_batch_tokens_;
  Replica replica_;
  Reporter reporter_;
  RunPoint point_;
  Stopwatch since_save_;
};

}  // namespace attend

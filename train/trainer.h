#pragma once

#include <atomic>
#include <future>
#include <optional>

#include "checkpoint/distributed/saver.h"
#include "comm/world.h"
#include "core/base/progress.h"
#include "data/read_ahead.h"
#include "data/stream/loader.h"
#include "train/replica.h"
#include "train/run/job.h"
#include "train/run/metrics_log.h"
#include "train/schedule.h"
#include "train/tuning/micro_batch_limit.h"

namespace attend {

// Checks the job, takes hold of its folder, and trains. Returns kDone, or kInterrupted after a
// checkpoint if `stop_requested` was set on any rank or the time is up.
ExitStatus run_job(World& world, const Job& job, at::Device device,
                   const std::atomic<bool>& stop_requested);

// One rank of a run, from its first step or its newest checkpoint to its end.
class Trainer {
 public:
  Trainer(World& world, const Job& job, at::Device device, const std::atomic<bool>& stop_requested);

  ExitStatus run();

 private:
  // Conditions that one rank alone may notice. After every step, each is true on all ranks if it
  // holds on any.
  struct Vote {
    bool save_is_overdue;
    bool out_of_memory;
  };
  // A step that a GPU may still be computing.
  struct StepInFlight {
    RunPoint point;
    TokenCounts tokens;
    PendingResult result;
  };

  void prepare();
  std::optional<StoredModel> restore();
  void amend(StoredModel& resumed);
  void start_loader();
  Vote vote();
  void collect_result();
  void fail_if_diverged() const;
  void pause_for(const std::function<void()>& work);
  bool owes_validation() const;
  void validate();
  void save(CheckpointKind kind);
  ExitStatus finish();

  World& world_;
  const Job& job_;
  const Config& config_;
  const RunLength length_;
  const std::atomic<bool>& stop_requested_;
  Stopwatch since_start_;
  Stopwatch since_save_;
  Replica replica_;
  Saver saver_;
  std::optional<MicroBatchLimit> micro_batch_;
  std::optional<ReadAhead> read_ahead_;  // on one rank of each node
  std::optional<Loader> loader_;
  std::optional<MetricsLog> metrics_;          // on rank 0
  std::shared_future<SourceProfile> sources_;  // on rank 0: the sources' profile, for manifests

  RunPoint point_;
  std::optional<StepInFlight> in_flight_;   // the last step, until its result is collected
  std::optional<Validated> validated_;      // the result, if this step was validated
  bool is_new_best_ = false;                // whether that result is the best so far
  std::optional<std::string> stop_reason_;  // once all ranks have agreed to stop
};

}  // namespace attend

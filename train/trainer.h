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
#include "train/run/run_shortlist.h"
#include "train/schedule.h"
#include "train/timed/timed_plan.h"
#include "train/tuning/micro_batch_limit.h"

namespace attend {

// Checks the job, takes hold of its folder, and trains. Returns kDone, or kInterrupted after a
// checkpoint if `stop_requested` was set on any rank or the time is up. A timed run changes the
// job's config as it fixes its steps.
ExitStatus run_job(World& world, Job& job, at::Device device,
                   const std::atomic<bool>& stop_requested);

// One rank of a run, from its first step or its newest checkpoint to its end.
class Trainer {
 public:
  Trainer(World& world, Job& job, at::Device device, const std::atomic<bool>& stop_requested);

  ExitStatus run();

 private:
  // Conditions that one rank alone may notice. After every step, each is true on all ranks if it
  // holds on any.
  struct Vote {
    bool save_is_overdue;
    bool out_of_memory;
    bool knows_pace;
  };
  // A step that a GPU may still be computing.
  struct StepInFlight {
    RunPoint point;
    TokenCounts tokens;
    PendingResult result;
    bool was_sampled;  // its softmax
  };

  void prepare();
  std::optional<StoredModel> restore();
  void plan_remaining_time();
  void amend(StoredModel& resumed);
  void start_loader();
  double run_seconds() const { return seconds_before_ + since_start_.seconds(); }
  double seconds_left() const { return 60 * config_.stopping.minutes - run_seconds(); }
  Vote vote();
  void collect_result();
  void fail_if_diverged() const;
  void pause_for(const std::function<void()>& work);
  Validator validator();
  bool owes_validation() const;
  void validate();
  void save(CheckpointKind kind);
  ExitStatus finish();

  World& world_;
  Job& job_;
  const Config& config_;
  RunLength length_;
  const std::atomic<bool>& stop_requested_;
  Stopwatch since_start_;
  double seconds_before_;  // the run's time before since_start_, its earlier starts included
  Stopwatch since_save_;
  Replica replica_;
  RunShortlist shortlist_;  // on rank 0
  Saver saver_;
  std::optional<MicroBatchLimit> micro_batch_;
  std::optional<ReadAhead> read_ahead_;  // on one rank of each node
  std::optional<Loader> loader_;
  std::optional<PaceMeter> pace_meter_;        // until a timed run has fixed its steps
  std::optional<MetricsLog> metrics_;          // on rank 0
  std::shared_future<SourceProfile> sources_;  // on rank 0: the sources' profile, for manifests

  RunPoint point_;
  std::optional<StepInFlight> in_flight_;   // the last step, until its result is collected
  std::optional<Validated> validated_;      // the result, if this step was validated
  bool is_new_best_ = false;                // whether that result is the best so far
  std::optional<std::string> stop_reason_;  // once all ranks have agreed to stop
};

}  // namespace attend

#pragma once

#include "train/run/job.h"

namespace attend {

// A job as one of its ranks holds it.
struct RankJob {
  Job job;
  at::Device device;
};

// Takes this rank's device and cores, and then makes the job, which the recipe auto suits to them.
// All ranks call it together.
RankJob set_up_job(World& world, const TrainRequest& request);

// The ranks to start on this host if --workers is not given.
int64_t default_workers(const RuntimeConfig& runtime);

}  // namespace attend

#pragma once

#include "train/run/job.h"

namespace attend {

// What one rank of a job computes on.
struct RankHardware {
  at::Device device;
  Hardware of_all;  // which the recipe auto suits a job to
};

// Takes this rank's device and cores. All ranks call it together, and only once.
RankHardware take_hardware(World& world, const TrainRequest& request);

// All ranks call it together.
Job job_on(World& world, const TrainRequest& request, const RankHardware& hardware);

// The ranks to start on this host if --workers is not given.
int64_t default_workers(const RuntimeConfig& runtime);

}  // namespace attend

#pragma once

#include <c10/core/Device.h>

#include <string>
#include <vector>

#include "comm/world.h"
#include "core/base/timing.h"
#include "core/config/config.h"
#include "data/dataset.h"

namespace attend {

// Times are rank 0's, and means over the timed steps.
struct BenchmarkResult {
  std::string setup;  // "2 rank(s) of 1 CPU thread(s), fp32, fused kernels, MPI"
  int64_t parameters;
  int64_t micro_batch_tokens;
  AttentionChoice attention;
  double target_tokens;        // of a step, on all ranks
  std::vector<double> speeds;  // target tokens a second, of each step, slowest first
  double seconds;              // of a step
  timing::Seconds phases;      // a step's seconds by phase, such as "optimizer"
  timing::Seconds ops;         // a step's seconds by op
  int64_t peak_memory_bytes;   // of the rank that took most
};

// Runs `warm_up` real steps and then times `steps` more. Writes nothing. All ranks call together.
BenchmarkResult run_benchmark(World& world, const Config& config, const Dataset& data,
                              at::Device device, int64_t warm_up, int64_t steps);

}  // namespace attend

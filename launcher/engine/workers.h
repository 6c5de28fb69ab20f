#pragma once

#include <cstdint>
#include <optional>

#include "checkpoint/run_folder.h"
#include "comm/world.h"

namespace attend {

struct WorkerOptions {
  // Whether the workers can save and stop. Each stop signal then reaches them as SIGUSR1, since
  // mpirun would leave them no time to save.
  bool can_stop = false;
  const RunFolder* run = nullptr;  // null unless the workers train
  int64_t max_restarts = 0;        // how often to restart that run after a failure
};

// Runs this same command line on `count` ranks of this host, through mpirun, and returns their exit
// status.
int launch_workers(int64_t count, const WorkerOptions& options = {});

// Throws an InputError if --workers was given, and is not the number of ranks.
void check_workers_option(const World& world, std::optional<int64_t> workers);

}  // namespace attend

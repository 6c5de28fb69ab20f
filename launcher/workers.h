#pragma once

#include <cstdint>
#include <optional>

#include "comm/world.h"
#include "train/run/run_folder.h"

namespace attend {

// Runs this same command line on `count` ranks of this host, through mpirun, and returns their exit
// status. After a failure it starts them again, `max_restarts` times at most. Each stop signal
// reaches them as SIGUSR1: mpirun would leave them no time to save. `run` is null for workers that
// have nothing to save.
int launch_workers(int64_t count, int64_t max_restarts, const RunFolder* run);

// Throws an InputError if --workers was given, and is not the number of ranks.
void check_workers_option(const World& world, std::optional<int64_t> workers);

}  // namespace attend

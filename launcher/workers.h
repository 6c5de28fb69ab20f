#pragma once

#include <cstdint>
#include <functional>

#include "comm/world.h"

namespace attend {

// True if mpirun or srun started this process as one of the ranks of a job.
bool is_started_as_worker();

// Runs `work` as one rank of the job, or as a job of its own. One rank prints an error.
ExitStatus run_as_rank(const std::function<ExitStatus(World&)>& work);

// Runs this same command line on `count` ranks of this host, through mpirun, and returns their exit
// status. Ctrl-C and SIGTERM reach them as SIGUSR1: mpirun would leave them no time to save.
int launch_workers(int64_t count);

}  // namespace attend

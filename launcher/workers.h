#pragma once

#include <cstdint>

#include "core/errors.h"

namespace attend {

// True if mpirun or srun started this process as one of the ranks of a job.
bool is_started_as_worker();

// What a worker exits with when all ranks end together. mpirun prints a banner at any status but
// 0, so under our launcher the worker tells that the status itself, and exits with 0.
ExitStatus leave_in_order(ExitStatus status);

// Runs this same command line on `count` ranks of this host, through mpirun, and returns their exit
// status. Ctrl-C and SIGTERM reach them as SIGUSR1: mpirun would leave them no time to save.
int launch_workers(int64_t count);

}  // namespace attend

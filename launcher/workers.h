#pragma once

#include <cstdint>

#include "train/run_folder.h"

namespace attend {

// Runs this same command line on `count` ranks of this host, through mpirun, and returns their exit
// status. After a failure it starts them again, `max_restarts` times at most. Ctrl-C and SIGTERM
// reach them as SIGUSR1: mpirun would leave them no time to save.
int launch_workers(int64_t count, int64_t max_restarts, const RunFolder& run);

}  // namespace attend

#pragma once

#include <functional>

#include "comm/world.h"

// This process as one rank of a job.
namespace attend {

// Our launcher's process id, in the environment of its workers. They send it SIGRTMIN once all of
// them can take a signal, and SIGUSR2 with their exit status.
inline constexpr const char* kLauncherVariable = "ATTEND_LAUNCHER_PID";

// True if mpirun or srun started this process as one of the ranks of a job. Not so for the only
// task of a Slurm step, or for a command typed into a step's interactive shell.
bool is_started_as_worker();

// Runs `work` as one rank of the job, or as a job of its own. One rank prints an error.
ExitStatus run_as_rank(const std::function<ExitStatus(World&)>& work);

}  // namespace attend

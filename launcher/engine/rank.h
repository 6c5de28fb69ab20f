#pragma once

#include <functional>

#include "comm/world.h"

// This process as one rank of a job.
namespace attend {

// The environment variable in which workers find the process id of attend's launcher. Rank 0 sends
// the launcher SIGRTMIN once all workers can take a signal. Each worker sends it SIGUSR2 with its
// exit status.
inline constexpr const char* kLauncherVariable = "ATTEND_LAUNCHER_PID";

// True if mpirun or srun started this process as one of the ranks of a job. Not so for the only
// task of a Slurm step, or for a command typed into a step's interactive shell.
bool is_started_as_worker();

// Runs `work` as one rank of the job, or as a job of one rank, and returns the status to exit with.
// An error that all ranks share is printed only by rank 0.
ExitStatus run_as_rank(const std::function<ExitStatus(World&)>& work);

}  // namespace attend

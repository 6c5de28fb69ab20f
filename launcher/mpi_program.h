#pragma once

#include <string_view>

namespace attend {

// `attend --mpi-program NAME ARGUMENT...` is how slurm/train.sbatch starts mpirun, and how that
// starts its daemon, prted, on each node.
inline constexpr std::string_view kMpiProgramFlag = "--mpi-program";

// Runs `command[0]` of attend's own Open MPI, and returns its exit status. It gets SIGUSR1, which
// it passes on to the ranks, in place of SIGTERM, at which it would kill them before they have
// saved. `command` ends in a null pointer.
int run_mpi_program(char** command);

}  // namespace attend

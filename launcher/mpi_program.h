#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace attend {

// `attend --mpi-program NAME ARGUMENT...` is how slurm/train.sbatch starts mpirun, and how that
// starts its daemon, prted, on each node.
inline constexpr std::string_view kMpiProgramFlag = "--mpi-program";

// Runs `command`, whose first word is mpirun or prted, from attend's own Open MPI, and returns its
// exit status. At SIGTERM that program would kill the ranks before they have saved. So SIGTERM is
// kept from it, and the ranks get SIGUSR1 instead.
int run_mpi_program(std::vector<std::string> command);

}  // namespace attend

#pragma once

namespace attend {

// Sets Open MPI's variables where its own defaults go wrong. Call it before MPI starts.
void choose_mpi_defaults();

}  // namespace attend

#pragma once

#include <cstdlib>
#include <string_view>

// How this process was started, as the environment tells before MPI is even loaded.
namespace attend {

// By mpirun, or by srun with a plugin for MPI.
inline bool is_started_by_mpi() {
  return std::getenv("OMPI_COMM_WORLD_RANK") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

// Whether the job's ranks may be on several hosts. Only Open MPI's mpirun can rule that out.
inline bool may_span_hosts() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  const bool all_are_here = ranks != nullptr && here != nullptr && std::string_view(ranks) == here;
  return is_started_by_mpi() && !all_are_here;
}

}  // namespace attend

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/mpi_start.h"
#include "core/base/progress.h"
#include "launcher/engine_commands.h"
#include "launcher/installation.h"
#include "launcher/processes.h"
#include "launcher/site_fabric.h"

namespace attend {

// The process keeps its id, its arguments, its streams and its signals, so mpirun, Slurm and the
// user's shell see one program.
int run_in_engine(const EngineCommand& /*command*/) {
  mark_start_of_command();
  prefer_site_libfabric();
  // UCX takes 0.4 s to hook into mmap() as it loads, and only serves MPI between hosts.
  if (!may_span_hosts()) setenv("UCX_MEM_MMAP_HOOK_MODE", "none", /*replace=*/0);
  become(engine_program(), own_command_line());
  throw Error("cannot start {}: {}. Build or install attend again", engine_program(),
              std::strerror(errno));
}

}  // namespace attend

#include <cerrno>
#include <cstring>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "launcher/engine_commands.h"
#include "launcher/installation.h"
#include "launcher/processes.h"
#include "launcher/site_fabric.h"

namespace attend {

// The process keeps its id, its arguments, its streams and its signals, so mpirun, Slurm and the
// user's shell see one program.
int run_in_engine(const EngineCommand& /*command*/) {
  prefer_site_libfabric();
  become(engine_program(), own_command_line());
  throw Error("cannot start {}: {}. Build or install attend again", engine_program(),
              std::strerror(errno));
}

}  // namespace attend

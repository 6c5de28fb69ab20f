#include "launcher/engine/commands.h"

#include <torch/version.h>

#include "comm/communicator.h"
#include "core/base/hdf5.h"
#include "launcher/installation.h"

namespace attend {

static int run(const VersionRequest& /*request*/) {
  fmt::print("attend {}\nLibTorch: {}\nMPI: {}\nNCCL: {}\nHDF5: {}\n", ATTEND_VERSION,
             TORCH_VERSION, mpi_version(), nccl_version(), hdf5_version());
  return kDone;
}

int run_in_engine(const EngineCommand& command) {
  load_verbs_drivers();
  return std::visit([](const auto& arguments) { return run(arguments); }, command);
}

}  // namespace attend

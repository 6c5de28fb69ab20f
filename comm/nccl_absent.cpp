#include "comm/communicator.h"

namespace attend {

std::unique_ptr<Communicator> make_nccl_communicator(World& /*world*/) {
  throw InputError(
      "this attend was built without NCCL: use ./run build --cuda, or comm.backend=mpi");
}

std::string nccl_version() {
  return "none, in a build for CPUs";
}

}  // namespace attend

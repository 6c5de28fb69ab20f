#pragma once

#include <optional>
#include <string>

#include "comm/communicator.h"

namespace attend {

// Finds out which network MPI uses, and NCCL if `communicator` is NCCL's. Neither library has a
// call that tells, so each sums a sample, and the kernel's byte counts show where that arrived.
// Warns if the gradients go by TCP though every host has a faster port.
//
// All ranks call it together. Returns lines for the log on rank 0, which also name the libfabric
// that is loaded, and nothing on a single host.
std::optional<std::string> check_network(World& world, Communicator& communicator, Backend backend,
                                         at::Device device);

}  // namespace attend

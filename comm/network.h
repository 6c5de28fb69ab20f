#pragma once

#include <optional>
#include <string>

#include "comm/communicator.h"

namespace attend {

// Finds out which network MPI uses, and which NCCL uses if `communicator` is NCCL's. Neither
// library has a call that tells, so each all-reduces a sample, and Linux's byte counters show on
// which interface the sample arrived. Warns if the gradients go by TCP though every host has a
// faster RDMA port.
//
// All ranks call it together. On rank 0 it returns lines for the log, which also name the libfabric
// that is loaded. It returns nothing on the other ranks, and in a job on a single host.
std::optional<std::string> check_network(World& world, Communicator& communicator, Backend backend,
                                         at::Device device);

}  // namespace attend

#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "comm/world.h"

namespace attend {

// All work in place. The last two see the buffer as one equal share a rank.
enum class Collective {
  kAllReduce,      // everything becomes the sum over the ranks
  kReduceScatter,  // this rank's share becomes the sum; the rest is left undefined
  kAllGather,      // every share becomes that of its rank
};

// Moves tensors between ranks, beside the computation. All ranks start the same collectives in the
// same order. One that outlasts the world's timeout ends the job.
class Communicator {
 public:
  virtual ~Communicator() = default;

  // Starts on a dense buffer of fp32, bf16 or fp64, after the work already queued on its device.
  virtual void start(Collective collective, const at::Tensor& buffer) = 0;
  // Makes all later work on the device see the results of all that was started.
  virtual void finish() = 0;

  void run(Collective collective, const at::Tensor& buffer) {
    start(collective, buffer);
    finish();
  }

  // All-reduces a flat buffer of any size, in pieces that need little temporary memory.
  void add_up(const at::Tensor& flat) {
    for (const at::Tensor& piece : flat.split(1 << 24)) run(Collective::kAllReduce, piece);
  }
};

// For tensors on any device; those on a GPU go through host memory.
std::unique_ptr<Communicator> make_mpi_communicator(World& world);

// For tensors on this thread's current GPU, which no other rank may use.
std::unique_ptr<Communicator> make_nccl_communicator(World& world);

// Of the libraries that are loaded.
std::string mpi_version();
std::string nccl_version();

}  // namespace attend

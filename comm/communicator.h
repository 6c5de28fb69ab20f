#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "comm/partition.h"
#include "comm/world.h"
#include "core/config/config.h"

namespace attend {

// Asynchronous collectives on tensors, which overlap with computation. All ranks must start the
// same collectives in the same order. One that outlasts the world's timeout ends the job.
//
// Each works in place on a contiguous buffer of fp32, bf16, fp16 or fp64, and starts after the work
// that is already queued on the buffer's device. shares[r] is the range of the buffer that rank r
// owns, and together the shares cover the buffer. Equal shares are faster.
class Communicator {
 public:
  virtual ~Communicator() = default;

  // The buffer becomes its sum over the ranks.
  void start_all_reduce(at::Tensor& buffer) { start({Collective::kAllReduce}, buffer); }
  // This rank's share becomes its sum over the ranks. The rest of the buffer is left undefined.
  void start_reduce_scatter(at::Tensor& buffer, std::vector<Range> shares) {
    start({Collective::kReduceScatter, std::move(shares)}, buffer);
  }
  // Each rank receives every share from the rank that owns it.
  void start_all_gather(at::Tensor& buffer, std::vector<Range> shares) {
    start({Collective::kAllGather, std::move(shares)}, buffer);
  }
  // The buffer becomes what rank 0 holds.
  void start_broadcast(at::Tensor& buffer) { start({Collective::kBroadcast}, buffer); }
  // Makes all later work on the device see the results of every collective that was started.
  virtual void finish() = 0;
  // Like finish(), but only for the oldest collective that is not yet finished.
  virtual void finish_oldest() = 0;

  // The functions below start a collective and then call finish().

  void all_reduce(at::Tensor& buffer);
  // Gathers a whole flat buffer, of which each rank holds its Partition::own_share().
  void all_gather(at::Tensor& flat, const Partition& partition);
  // Gathers a whole flat buffer, of which each rank holds its Partition::own_part_of() each bucket.
  void all_gather_buckets(at::Tensor& flat, const Partition& partition);
  // Copies rank 0's flat buffer, of any size, to all ranks.
  void broadcast(at::Tensor& flat);

 protected:
  struct Collective {
    enum Kind { kAllReduce, kReduceScatter, kAllGather, kBroadcast } kind;
    std::vector<Range> shares;
  };

 private:
  void start(const Collective& collective, at::Tensor& buffer);
  virtual void enqueue(const Collective& collective, at::Tensor& buffer) = 0;
};

// Backend::kAuto means NCCL for several ranks on GPUs, and otherwise MPI.
bool uses_nccl(const World& world, Backend backend, at::Device device);
std::unique_ptr<Communicator> make_communicator(World& world, Backend backend, at::Device device);

// For tensors on any device; those on a GPU go through host memory.
std::unique_ptr<Communicator> make_mpi_communicator(World& world);

// For tensors on this thread's current GPU, which no other rank may use.
std::unique_ptr<Communicator> make_nccl_communicator(World& world);

// The versions of the libraries that are loaded.
std::string mpi_version();
std::string nccl_version();

}  // namespace attend

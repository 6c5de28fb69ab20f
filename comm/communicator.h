#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "comm/partition.h"
#include "comm/world.h"
#include "core/config/config.h"

namespace attend {

// Collectives on tensors, which run beside the computation. All ranks start the same ones in the
// same order. One that outlasts the world's timeout ends the job.
//
// Each works in place on a dense buffer of fp32, bf16, fp16 or fp64, and starts after the work that
// is already queued on its device. `shares` tile the buffer, by rank. Equal ones are faster.
class Communicator {
 public:
  virtual ~Communicator() = default;

  // The buffer becomes its sum over the ranks.
  void start_all_reduce(at::Tensor& buffer) { start({Collective::kAllReduce}, buffer); }
  // This rank's share becomes the sum. The rest is left undefined.
  void start_reduce_scatter(at::Tensor& buffer, std::vector<Range> shares) {
    start({Collective::kReduceScatter, std::move(shares)}, buffer);
  }
  // Every share becomes what its rank holds.
  void start_all_gather(at::Tensor& buffer, std::vector<Range> shares) {
    start({Collective::kAllGather, std::move(shares)}, buffer);
  }
  // The buffer becomes what rank 0 holds.
  void start_broadcast(at::Tensor& buffer) { start({Collective::kBroadcast}, buffer); }
  // Makes all later work on the device see the results of all that was started.
  virtual void finish() = 0;
  // The same for the first of them alone.
  virtual void finish_oldest() = 0;

  // These also finish.
  void all_reduce(at::Tensor& buffer);
  // The rest take a whole flat buffer. In this one, every share becomes what its rank holds.
  void all_gather(at::Tensor& flat, const Partition& partition);
  // In this one, every part of a bucket becomes what the rank holds whose optimizer updates it.
  void all_gather_buckets(at::Tensor& flat, const Partition& partition);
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

// `auto` is NCCL for several ranks on GPUs, and else MPI.
bool uses_nccl(const World& world, Backend backend, at::Device device);
std::unique_ptr<Communicator> make_communicator(World& world, Backend backend, at::Device device);

// For tensors on any device; those on a GPU go through host memory.
std::unique_ptr<Communicator> make_mpi_communicator(World& world);

// For tensors on this thread's current GPU, which no other rank may use.
std::unique_ptr<Communicator> make_nccl_communicator(World& world);

// Of the libraries that are loaded.
std::string mpi_version();
std::string nccl_version();

}  // namespace attend

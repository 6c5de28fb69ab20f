#include "comm/communicator.h"

#include "core/device/flat_tensor.h"

namespace attend {
namespace {

// MPI counts in 32 bits. Chunks are large, since only the owners within one send at a time.
constexpr int64_t kChunkElements = 1 << 28;

}  // namespace

void Communicator::start(const Collective& collective, at::Tensor& buffer) {
  TORCH_CHECK(buffer.is_contiguous() && buffer.is_floating_point(),
              "a collective needs a dense buffer of floating-point numbers");
  enqueue(collective, buffer);
}

void Communicator::all_reduce(at::Tensor& buffer) {
  start_all_reduce(buffer);
  finish();
}

void Communicator::all_gather(at::Tensor& flat, const Partition& partition) {
  for (int64_t begin = 0; begin < flat.numel(); begin += kChunkElements) {
    const Range range{begin, std::min(begin + kChunkElements, flat.numel())};
    at::Tensor chunk = slice(flat, range);
    start_all_gather(chunk, partition.shares_within(range));
  }
  finish();
}

void Communicator::all_gather_buckets(at::Tensor& flat, const Partition& partition) {
  for (const Range bucket : partition.buckets()) {
    at::Tensor values = slice(flat, bucket);
    start_all_gather(values, partition.parts_of(bucket));
  }
  finish();
}

void Communicator::broadcast(at::Tensor& flat) {
  for (at::Tensor& chunk : flat.split(kChunkElements)) start_broadcast(chunk);
  finish();
}

bool uses_nccl(const World& world, Backend backend, at::Device device) {
  return backend == Backend::kAuto ? device.is_cuda() && world.size() > 1
                                   : backend == Backend::kNccl;
}

std::unique_ptr<Communicator> make_communicator(World& world, Backend backend, at::Device device) {
  return uses_nccl(world, backend, device) ? make_nccl_communicator(world)
                                           : make_mpi_communicator(world);
}

}  // namespace attend

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>

#include "core/cuda_calls.h"
#include "core/errors.h"
#include "core/gpu.h"
#include "core/log.h"

namespace attend {

void check_cuda(cudaError_t result) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // else LibTorch would find it again after its own next launch
  throw Error("CUDA failed: {}", cudaGetErrorString(result));
}

cudaStream_t current_cuda_stream() {
  return c10::cuda::getCurrentCUDAStream();
}

namespace gpu {

bool is_built_in() {
  return true;
}

int count() {
  int visible = 0;
  return cudaGetDeviceCount(&visible) == cudaSuccess ? visible : 0;  // it fails without a driver
}

Card card(int index) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index));
  return {properties.name, std::string(properties.uuid.bytes, sizeof(properties.uuid.bytes)),
          properties.major >= 8};
}

void use(int index) {
  const auto device = static_cast<c10::DeviceIndex>(index);
  at::globalContext().lazyInitDevice(at::kCUDA);
  c10::cuda::set_device(device, /*force=*/true);
  c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, device));
}

void finish_queued_work() {
  c10::cuda::getCurrentCUDAStream().synchronize();
}

int64_t peak_memory_bytes(int index) {
  const auto stats =
      c10::cuda::CUDACachingAllocator::getDeviceStats(static_cast<c10::DeviceIndex>(index));
  return stats.reserved_bytes[static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE)].peak;
}

void forget_peak_memory(int index) {
  release_cached_memory();
  c10::cuda::CUDACachingAllocator::resetPeakStats(static_cast<c10::DeviceIndex>(index));
}

void release_cached_memory() {
  c10::cuda::CUDACachingAllocator::emptyCache();
}

struct Graph::State {
  at::cuda::CUDAGraph graph;
  c10::MempoolId_t pool;
  bool recording = false;

  void end() {
    recording = false;
    try {
      graph.capture_end();
    } catch (const c10::AcceleratorError&) {
      // The recording was invalid, and LibTorch has left its allocator serving the graph's pool.
      c10::cuda::CUDACachingAllocator::endAllocateToPool(c10::cuda::current_device(), pool);
      throw;
    }
  }

  // An error has cut the recording short. The stream is of no use until that is ended.
  ~State() {
    try {
      if (recording) end();
    } catch (const std::exception& error) {
      log::write(log::Level::kWarning, message_of(error));
    }
  }
};

Graph::Graph(GraphMemory& memory) : state_(std::make_shared<State>()) {
  if (memory.id == GraphMemory{}.id) memory.id = at::cuda::graph_pool_handle();
  state_->pool = memory.id;
  // In the global mode, the communicator's threads could not ask about their events meanwhile.
  state_->graph.capture_begin(state_->pool, cudaStreamCaptureModeThreadLocal);
  state_->recording = true;
}

void Graph::end_recording() {
  state_->end();
}

void Graph::replay() {
  state_->graph.replay();
}

}  // namespace gpu
}  // namespace attend

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/Event.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>

#include "core/base/activity.h"
#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/device/cuda_calls.h"
#include "core/device/gpu.h"

// In the CUDA runtime. Their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace attend {

static_assert(gpu::kOutOfMemory == cudaErrorMemoryAllocation);

struct CudaOutOfMemory : std::bad_alloc {
  const char* what() const noexcept override { return "CUDA failed: out of memory"; }
};

std::string describe_cuda_error(cudaError_t error) {
  cudaGetLastError();
  return fmt::format("{} (error {})", cudaGetErrorString(error), static_cast<int>(error));
}

void check_cuda(cudaError_t result) {
  if (result == cudaSuccess) return;
  const std::string description = describe_cuda_error(result);
  if (result == cudaErrorMemoryAllocation) throw CudaOutOfMemory();
  throw Error("CUDA failed: {}", description);
}

cudaStream_t current_cuda_stream() {
  return c10::cuda::getCurrentCUDAStream();
}

namespace gpu {
namespace {

constexpr int kCudaMajor = CUDART_VERSION / 1000;
constexpr int kOldestDriver = kCudaMajor == 12 ? 525 : 580;
constexpr std::string_view kBuildForCuda12 = "build for CUDA 12.9 with ./run build --cuda12";

// The newest CUDA that the driver supports, as 12020 for 12.2, or 0 without a driver.
int driver_cuda_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

std::string cure_for_driver() {
  const int version = driver_cuda_version();
  if (version == 0) return "No NVIDIA driver is loaded here: run on a GPU node";
  return fmt::format(
      "The driver supports CUDA {}.{}, and this attend is built for CUDA {}: install driver {} or "
      "later{}",
      version / 1000, version % 1000 / 10, kCudaMajor, kOldestDriver,
      version / 1000 == 12 ? fmt::format(", or {}", kBuildForCuda12) : "");
}

std::string cure_for(cudaError_t error) {
  switch (error) {
    case cudaErrorInsufficientDriver:
      return cure_for_driver();
    case cudaErrorSystemNotReady:
      return "On a node with NVSwitches that means the fabric manager is down: have "
             "nvidia-fabricmanager started";
    case cudaErrorSystemDriverMismatch:
      return "The driver's library and kernel module differ, as after an update: have the node "
             "restarted, and keep other copies of libcuda off LD_LIBRARY_PATH";
    case cudaErrorCompatNotSupportedOnDevice:
      return "This card cannot use CUDA's forward compatibility package: take that off "
             "LD_LIBRARY_PATH";
    case cudaErrorStubLibrary:
      return "Take CUDA's stubs folder off LD_LIBRARY_PATH";
    default:
      return "Check that nvidia-smi shows one, that the job asked for one, and "
             "CUDA_VISIBLE_DEVICES";
  }
}

c10::CachingAllocator::Stat reserved_bytes(int index) {
  const auto stats =
      c10::cuda::CUDACachingAllocator::getDeviceStats(static_cast<c10::DeviceIndex>(index));
  return stats.reserved_bytes[static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE)];
}

}  // namespace

bool is_built_in() {
  return true;
}

int count() {
  int visible = 0;
  return cudaGetDeviceCount(&visible) == cudaSuccess ? visible : 0;  // it fails without a driver
}

std::string why_there_is_none() {
  int visible = 0;
  const cudaError_t result = cudaGetDeviceCount(&visible);
  const cudaError_t error = result == cudaSuccess ? cudaErrorNoDevice : result;
  return fmt::format("{}. {}", describe_cuda_error(error), cure_for(error));
}

std::string cure_for(const Card& card) {
  if (card.capability < 70) return "attend needs a V100 or a later card";
  if (card.capability < 75 && kCudaMajor > 12) {
    return fmt::format("CUDA {} has dropped this card: {}", kCudaMajor, kBuildForCuda12);
  }
  return fmt::format(
      "Update the driver and run ./run build --cuda on this node, or add {} to "
      "CMAKE_CUDA_ARCHITECTURES in a build of your own",
      card.capability);
}

Card card(int index) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index));
  return {properties.name, std::string(properties.uuid.bytes, sizeof(properties.uuid.bytes)),
          10 * properties.major + properties.minor, static_cast<int64_t>(properties.totalGlobalMem),
          properties.multiProcessorCount};
}

void use(int index) {
  const auto device = static_cast<c10::DeviceIndex>(index);
  at::globalContext().lazyInitDevice(at::kCUDA);
  c10::cuda::set_device(device, /*force=*/true);
  c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, device));
}

void clear(void* memory, int64_t bytes) {
  check_cuda(cudaMemsetAsync(memory, 0, bytes, current_cuda_stream()));
}

void finish_queued_work() {
  c10::cuda::getCurrentCUDAStream().synchronize();
}

double seconds_of(const std::function<void()>& work) {
  const c10::Stream stream = c10::cuda::getCurrentCUDAStream();
  c10::Event start(at::kCUDA, c10::EventFlag::BACKEND_DEFAULT);  // which is with timing
  c10::Event end(at::kCUDA, c10::EventFlag::BACKEND_DEFAULT);
  start.record(stream);
  work();
  end.record(stream);
  const activity::Waiting waiting;
  end.synchronize();
  return start.elapsedTime(end) / 1e3;
}

void set_profiling(bool on) {
  check_cuda(on ? cudaProfilerStart() : cudaProfilerStop());
}

int64_t peak_memory_bytes(int index) {
  return reserved_bytes(index).peak;
}

void forget_peak_memory(int index) {
  release_cached_memory();
  c10::cuda::CUDACachingAllocator::resetPeakStats(static_cast<c10::DeviceIndex>(index));
}

int64_t release_cached_memory() {
  const int64_t before = reserved_bytes(c10::cuda::current_device()).current;
  c10::cuda::CUDACachingAllocator::emptyCache();
  return before - reserved_bytes(c10::cuda::current_device()).current;
}

bool loads_kernels_while_capturing() {
  return driver_cuda_version() >= 12030;
}

struct Graph::State {
  at::cuda::CUDAGraph graph;
  c10::MempoolId_t pool;
  bool capturing = false;

  void end() {
    capturing = false;
    cudaStreamCaptureStatus status{};
    check_cuda(cudaStreamIsCapturing(current_cuda_stream(), &status));
    try {
      graph.capture_end();
    } catch (const c10::AcceleratorError&) {
      if (status == cudaStreamCaptureStatusInvalidated) {
        // LibTorch has left its allocator serving the graph's pool, and holding on to it.
        c10::cuda::CUDACachingAllocator::endAllocateToPool(c10::cuda::current_device(), pool);
        c10::cuda::CUDACachingAllocator::releasePool(c10::cuda::current_device(), pool);
      }
      throw;
    }
  }

  // An error has cut the capture short. The stream is of no use until that is ended.
  ~State() {
    try {
      if (capturing) end();
    } catch (const std::exception& error) {
      log::write(log::Level::kWarning, message_of(error));
    }
  }
};

Graph::Graph(GraphMemory& memory) : state_(std::make_shared<State>()) {
  const bool is_first = memory.id == GraphMemory{}.id;
  if (is_first) memory.id = at::cuda::graph_pool_handle();
  state_->pool = memory.id;
  // In the global mode, the communicator's threads could not ask about their events meanwhile.
  state_->graph.capture_begin(state_->pool, cudaStreamCaptureModeThreadLocal);
  state_->capturing = true;
  if (is_first) c10::cuda::CUDACachingAllocator::get()->allocate(memory.bytes);  // and free it
}

void Graph::end_capture() {
  state_->end();
}

// LibTorch's own replay first launches two kernels for its random numbers, which attend never uses.
void Graph::replay() {
  check_cuda(cudaGraphLaunch(state_->graph.raw_cuda_graph_exec(), current_cuda_stream()));
}

}  // namespace gpu
}  // namespace attend

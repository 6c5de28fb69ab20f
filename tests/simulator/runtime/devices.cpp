// The driver and its cards, as the CUDA runtime describes them.

#include <cuda.h>

#include <algorithm>
#include <array>
#include <map>

#include "tests/simulator/runtime/launches.h"
#include "tests/simulator/runtime/machine.h"

using namespace simulator;

namespace {

// A driver runs programs of any CUDA of its own major version, or of an earlier one.
cudaError_t initialization() {
  if (machine().driver_cuda / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  if (option("FAULT") == "fabric-manager") return cudaErrorSystemNotReady;
  return machine().cards.empty() ? cudaErrorNoDevice : cudaSuccess;
}

void require_card(int device) {
  require(initialization() == cudaSuccess && device >= 0 && device < std::ssize(machine().cards),
          "there is no GPU {}", device);
}

void unsimulated_driver_function() {
  break_rule("a function of the driver was called, which is not simulated");
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  *version = machine().driver_cuda;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t result = initialization();
  *count = result == cudaSuccess ? static_cast<int>(machine().cards.size()) : 0;
  return result == cudaSuccess ? result : fail_with(result);
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  require_card(device);
  current_device() = device;
  if (machine().computes) compute_libtorch_kernels_on_this_thread();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  require_card(device);
  const Machine& card = machine();
  *properties = {};
  card.card.copy(properties->name, sizeof(properties->name) - 1);
  uuid_of(device).copy(properties->uuid.bytes, sizeof(properties->uuid.bytes));
  properties->major = card.capability / 10;
  properties->minor = card.capability % 10;
  properties->totalGlobalMem = card.memory_bytes;
  properties->multiProcessorCount = card.multiprocessors;
  properties->sharedMemPerBlock = kUnaskedSharedBytes;
  properties->sharedMemPerBlockOptin = card.shared_bytes_a_block();
  properties->sharedMemPerMultiprocessor = card.shared_bytes;
  properties->regsPerBlock = properties->regsPerMultiprocessor = 65536;
  properties->warpSize = 32;
  properties->maxThreadsPerBlock = kLargestBlock.x;
  properties->maxThreadsPerMultiProcessor = card.capability == 75 ? 1024 : 2048;
  properties->maxBlocksPerMultiProcessor = card.capability == 75 ? 16 : 32;
  std::ranges::copy(std::array{kLargestBlock.x, kLargestBlock.y, kLargestBlock.z},
                    properties->maxThreadsDim);
  std::ranges::copy(std::array{kLargestGrid.x, kLargestGrid.y, kLargestGrid.z},
                    properties->maxGridSize);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  cudaDeviceProp card{};
  cudaGetDeviceProperties(&card, device);
  const std::map<cudaDeviceAttr, size_t> known{
      {cudaDevAttrComputeCapabilityMajor, card.major},
      {cudaDevAttrComputeCapabilityMinor, card.minor},
      {cudaDevAttrMaxGridDimX, card.maxGridSize[0]},
      {cudaDevAttrMaxSharedMemoryPerBlock, card.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, card.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, card.sharedMemPerMultiprocessor},
      {cudaDevAttrMaxThreadsPerBlock, card.maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor, card.maxThreadsPerMultiProcessor},
      {cudaDevAttrMultiProcessorCount, card.multiProcessorCount},
      {cudaDevAttrWarpSize, card.warpSize}};
  require(known.contains(attr), "device attribute {} is not simulated", static_cast<int>(attr));
  *value = static_cast<int>(known.at(attr));
  return cudaSuccess;
}

// LibTorch looks up the functions of its other allocators when it reports an out-of-memory.
cudaError_t cudaGetDriverEntryPointByVersion(const char* /*symbol*/, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* status) {
  *function = reinterpret_cast<void*>(unsimulated_driver_function);
  if (status != nullptr) *status = cudaDriverEntryPointSuccess;
  return cudaSuccess;
}

// LibTorch asks the driver itself for these two, which is why the simulator is named libcuda.so.1.

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned* flags, int* active) {
  *flags = 0;
  *active = static_cast<int>(dev == current_device());
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(&current_device());
  return CUDA_SUCCESS;
}

// No profiler is ever attached.

extern "C" cudaError_t cudaProfilerStart() {
  return cudaSuccess;
}

extern "C" cudaError_t cudaProfilerStop() {
  return cudaSuccess;
}

#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>

#include "core/cuda_calls.h"
#include "core/errors.h"
#include "core/gpu.h"

namespace attend {

void check_cuda(cudaError_t result) {
  if (result != cudaSuccess) throw Error("CUDA failed: {}", cudaGetErrorString(result));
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
  return {properties.name, static_cast<int64_t>(properties.totalGlobalMem), properties.major >= 8};
}

void use(int index) {
  const auto device = static_cast<c10::DeviceIndex>(index);
  c10::cuda::set_device(device, /*force=*/true);
  c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, device));
}

}  // namespace gpu
}  // namespace attend

#pragma once

// For tests only: enough of CUDA C++ for the host compiler to build attend's kernels, and run them
// on the CPU. See tests/emulation/threads.cpp.

#include <cmath>
#include <functional>

#include "cuda_runtime_api.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
#define __global__
#define __device__
#define __launch_bounds__(...)
#define __shared__ static  // blocks run one after another

struct dim3 {
  explicit dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
  unsigned x, y;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline void __stwb(uint4* place, uint4 value) {
  *place = value;
}

void __syncthreads();
float __shfl_xor_sync(unsigned mask, float value, int distance);

// A thread runs on until it meets a barrier, so every addition is atomic.
inline float atomicAdd(float* sum, float value) {
  const float old = *sum;
  *sum += value;
  return old;
}

#define __expf(x) std::exp(x)
using std::isfinite;

inline float rsqrtf(float x) {
  return 1 / std::sqrt(x);
}

struct cudaLaunchConfig_t {
  dim3 gridDim = dim3();
  dim3 blockDim = dim3();
  cudaStream_t stream = nullptr;
};

namespace emulation {
cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);
}

// Returns when the kernel is done.
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return emulation::run_grid(*config, [&] { kernel(arguments...); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#pragma once

// For tests only: enough of CUDA C++ for the host compiler to build attend's kernels, and run them
// on the CPU. See threads.cpp.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <typeinfo>

#include "cuda_runtime_api.h"
#include "tests/simulator/kernels/kernel_table.h"
#include "tests/simulator/kernels/threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
#define __global__
#define __device__
#define __host__
#define __grid_constant__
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

inline void __syncthreads() {
  simulator::meet_block();
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  return simulator::of_all_lanes(mask, value)[(threadIdx.x ^ distance) % simulator::kWarp];
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source) {
  return simulator::of_all_lanes(mask, value)[source];
}

inline void __trap() {
  std::abort();
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  const auto votes = simulator::of_all_lanes(mask, vote);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < simulator::kWarp; ++lane) bits |= unsigned{votes[lane]} << lane;
  return bits;
}

// A thread runs on until it meets a barrier, so every addition is atomic.
inline float atomicAdd(float* sum, float value) {
  const float old = *sum;
  *sum += value;
  return old;
}

#define __expf(x) std::exp(x)
#define __popc std::popcount
#define __float_as_uint std::bit_cast<uint32_t, float>
#define __uint_as_float std::bit_cast<float, uint32_t>
using std::isfinite;
using std::max;
using std::min;

inline float rsqrtf(float x) {
  return 1 / std::sqrt(x);
}

struct cudaLaunchConfig_t {
  dim3 gridDim = dim3();
  dim3 blockDim = dim3();
  size_t dynamicSmemBytes = 0;
  cudaStream_t stream = nullptr;
};

namespace simulator {

// Every kernel that some code would launch is entered in the table as the program starts.
template <auto kKernel, class Arguments>
struct Known {
  static void run(const Grid& grid, const void* arguments) {
    run_grid(grid, [&] { kKernel(*static_cast<const Arguments*>(arguments)); });
  }
  static inline const HostKernel& entry =
      add_kernel(typeid(Known).name(), {sizeof(Arguments), run});
};

// Returns when the kernel is done.
template <auto kKernel, class Arguments>
cudaError_t launch(const cudaLaunchConfig_t* config, const Arguments& arguments) {
  Known<kKernel, Arguments>::entry.run(
      {config->gridDim.x, config->gridDim.y, config->blockDim.x, config->dynamicSmemBytes},
      &arguments);
  return cudaSuccess;
}

}  // namespace simulator

#define cudaLaunchKernelEx(config, kernel, arguments) simulator::launch<kernel>(config, arguments)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#pragma once

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/device/cuda_calls.h"
#include "model/kernels/cuda/lanes.cuh"
#include "model/kernels/cuda/launchers.h"

// How threads are laid over a matrix, and how they are launched.
namespace attend::kernels::cuda {

inline constexpr int kWarps = 8;
inline constexpr int kThreads = kWarps * kWarpSize;

struct Grid {
  dim3 blocks;
  int threads = kThreads;
  size_t shared_bytes = 0;  // for dynamic_shared_memory()
};

// Every kernel takes one struct, by value.
template <auto kKernel, class Arguments>
void launch(const Grid& grid, const Arguments& arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = current_cuda_stream();
  check_cuda(cudaLaunchKernelEx(&config, kKernel, arguments));
}

inline int device_attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check_cuda(cudaGetDevice(&device));
  check_cuda(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

template <class T, int N>
struct Packing {};

// Calls body(Packing<T, N>) with the element type and the pack size that suit the matrix.
template <int N = kPack, class Body>
void with_packing(const Matrix& shape, Body body) {
  const bool wide = shape.width % N == 0;
  if (shape.dtype == Dtype::kBFloat16) {
    wide ? body(Packing<__nv_bfloat16, N>{}) : body(Packing<__nv_bfloat16, 1>{});
  } else if (shape.dtype == Dtype::kFloat16) {
    wide ? body(Packing<__half, N>{}) : body(Packing<__half, 1>{});
  } else {
    wide ? body(Packing<float, N>{}) : body(Packing<float, 1>{});
  }
}

// The same where packs must fit both the rows and the heads in them.
template <class Body>
void with_head_packing(const Matrix& shape, int64_t head_size, Body body) {
  with_packing({shape.rows, head_size | shape.width, shape.dtype}, body);
}

// The slab grid. A slab is the 32 packs that a warp covers in one row, and blockIdx.x picks it. The
// warps of the gridDim.y blocks take its rows in turn. So a thread stays with one pack of columns,
// and can sum down them in registers.
template <int N>
dim3 slab_grid(const Matrix& shape) {
  return dim3(ceil_div(shape.width, kWarpSize * N),
              std::min<int64_t>(ceil_div(shape.rows, kWarps), kRowParts));
}

// May lie beyond the matrix, in the last slab.
template <int N>
__device__ int64_t slab_column() {
  return (int64_t{blockIdx.x} * kWarpSize + lane()) * N;
}

template <class Body>
__device__ void for_slab_rows(const Matrix& shape, Body body) {
  for (int64_t row = blockIdx.y * kWarps + warp(); row < shape.rows; row += gridDim.y * kWarps) {
    body(row);
  }
}

// Adds up the warps' packs, in a fixed order. Every thread of the block must call it, and those of
// warp 0 get the result.
template <int N>
__device__ Floats<N> sum_over_warps(const Floats<N>& pack) {
  __shared__ float packs[kWarps][N][kWarpSize];
  __syncthreads();  // an earlier call may still be reading
#pragma unroll
  for (int i = 0; i < N; ++i) packs[warp()][i][lane()] = pack[i];
  __syncthreads();
  return each<N>([&](int i) {
    float sum = 0;
    for (int other = 0; warp() == 0 && other < kWarps; ++other) sum += packs[other][i][lane()];
    return sum;
  });
}

// Column sums take two kernels, and no atomics, so that they come out the same every time. First
// each block of a slab grid leaves its own in parts[blockIdx.y, width]...
template <int N>
__device__ void leave_partial_sum(const Floats<N>& sum, float* parts, int64_t width) {
  const Floats<N> total = sum_over_warps(sum);
  if (warp() != 0 || slab_column<N>() >= width) return;
  store<float>(total, parts, blockIdx.y * width + slab_column<N>());
}

// ...and later finish_sums() adds those of all `count` blocks to `total`, unless that is null.
inline void finish_later(const SumScratch& scratch, int64_t offset, int64_t count, int64_t width,
                         float* total) {
  if (total == nullptr) return;
  scratch.unfinished->push_back(
      {scratch.data + offset, total, static_cast<int32_t>(count), static_cast<int32_t>(width)});
}

}  // namespace attend::kernels::cuda

// Sums over rows: of gradients, for biases and gains, and of a few numbers, for the host.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

template <class T, int N>
__global__ void __launch_bounds__(kThreads) column_sums_kernel(const ColumnSums op) {
  const int64_t width = op.shape.width;
  const int64_t column = slab_column<N>();
  Floats<N> sum{};
  if (column < width) {
    for_slab_rows(op.shape, [&](int64_t row) {
      sum = sum + load<T, N>(op.values, row * op.stride + column);
    });
  }
  leave_partial_sum(sum, op.scratch.data, width);
}

// As many as fit the 4 KB of a launch's arguments. The paper's models have 138.
struct SumList {
  static constexpr size_t kMost = 160;
  PartialSums sums[kMost];
};

// blockIdx.y picks the sum. A lane takes a column, and the warps share the parts.
__global__ void __launch_bounds__(kThreads)
    finish_sums_kernel(const __grid_constant__ SumList list) {
  const PartialSums& op = list.sums[blockIdx.y];
  if (static_cast<int>(blockIdx.x) * kWarpSize >= op.width) return;  // the grid suits the widest
  const int64_t column = slab_column<1>();
  Floats<1> sum{};
  for (int64_t part = warp(); part < op.count && column < op.width; part += kWarps) {
    sum[0] += op.parts[part * op.width + column];
  }
  sum = sum_over_warps(sum);
  if (warp() == 0 && column < op.width) op.total[column] += sum[0];
}

// A block a column.
__global__ void __launch_bounds__(kThreads) totals_kernel(const Totals op) {
  double sum = 0;
  for (int64_t row = threadIdx.x; row < op.rows; row += kThreads) {
    sum += op.values[row * op.width + blockIdx.x];
  }
  sum = block_reduce(sum, Add{});
  if (threadIdx.x == 0) op.totals[blockIdx.x] += sum;
}

}  // namespace

void column_sums(const ColumnSums& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    const dim3 blocks = slab_grid<N>(op.shape);
    launch<column_sums_kernel<T, N>>({blocks}, op);
    finish_later(op.scratch, 0, blocks.y, op.shape.width, op.total);
  });
}

void finish_sums(std::span<const PartialSums> sums) {
  for (size_t first = 0; first < sums.size(); first += SumList::kMost) {
    SumList list{};
    const size_t count = std::min(sums.size() - first, SumList::kMost);
    int32_t widest = 0;
    for (size_t i = 0; i < count; ++i) {
      list.sums[i] = sums[first + i];
      widest = std::max(widest, list.sums[i].width);
    }
    launch<finish_sums_kernel>({dim3(ceil_div(widest, kWarpSize), count)}, list);
  }
}

void totals(const Totals& op) {
  launch<totals_kernel>({dim3(op.width)}, op);
}

}  // namespace attend::kernels::cuda

// All files of kernels are built for the same cards, so one kernel speaks for them.
std::string attend::kernels::why_cuda_kernels_do_not_load() {
  cudaFuncAttributes attributes{};
  const cudaError_t result = cudaFuncGetAttributes(&attributes, cuda::totals_kernel);
  if (result != cudaSuccess) return describe_cuda_error(result);
  const bool has_bf16 = cuda::device_attribute(cudaDevAttrComputeCapabilityMajor) >= 8;
  return has_bf16 && attributes.ptxVersion < 80 ? "its code is for cards without bf16" : "";
}

// The second half of a column sum: see leave_partial_sum().

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// A lane a column, blockIdx.y picks the sum, and the warps share the parts.
__global__ void __launch_bounds__(kThreads)
    partial_sums_kernel(const float* scratch, int parts, int64_t width, float* first, float* second,
                        float* third) {
  float* total = blockIdx.y == 0 ? first : blockIdx.y == 1 ? second : third;
  if (total == nullptr) return;
  const int64_t column = slab_column<1>();
  Floats<1> sum{};
  for (int part = warp(); part < parts && column < width; part += kWarps) {
    sum[0] += scratch[(part * gridDim.y + blockIdx.y) * width + column];
  }
  sum = sum_over_warps(sum);
  if (warp() == 0 && column < width) total[column] += sum[0];
}

}  // namespace

void add_partial_sums(const float* scratch, int parts, int sums, int64_t width, float* first,
                      float* second, float* third) {
  launch(partial_sums_kernel, dim3(ceil_div(width, kWarpSize), sums), kThreads, scratch, parts,
         width, first, second, third);
}

}  // namespace attend::kernels::cuda

// The normalization of attention's heads.

#include "model/kernels/cuda/grid.cuh"

namespace attend::kernels::cuda {
namespace {

// That share a head. With packs of 8 they cover one of the usual 64 channels at once.
constexpr int kHeadLanes = 8;

// A thread's part of one head of one row.
template <class T, int N>
struct HeadPart {
  const HeadNorm& op;
  int64_t head = (int64_t{blockIdx.x} * kThreads + threadIdx.x) / kHeadLanes;  // over all rows

  // Lanes beyond the last head stay, for the shuffles of their warp.
  __device__ bool exists() const { return head < op.shape.rows * op.heads; }

  // Calls body(the pack's index in the matrix).
  template <class Body>
  __device__ void for_packs(Body body) const {
    if (!exists()) return;
    const int64_t first = head / op.heads * op.shape.width + head % op.heads * op.head_size;
    for (int64_t channel = lane() % kHeadLanes * N; channel < op.head_size;
         channel += kHeadLanes * N) {
      body(first + channel);
    }
  }

  __device__ float mean_product(const void* left, const void* right) const {
    float sum = 0;
    for_packs([&](int64_t index) {
      const Floats<N> a = load<T, N>(left, index), b = load<T, N>(right, index);
      sum += sum_of(each<N>([&](int i) { return a[i] * b[i]; }));
    });
    return warp_reduce<kHeadLanes>(sum, Add{}) / static_cast<float>(op.head_size);
  }
};

template <class T, int N>
__global__ void __launch_bounds__(kThreads) head_norm_forward_kernel(const HeadNorm op) {
  const HeadPart<T, N> part{op};
  const float scale = rsqrtf(part.mean_product(op.values, op.values) + kNormEpsilon);
  if (part.exists() && lane() % kHeadLanes == 0) op.scales[part.head] = scale;
  part.for_packs([&](int64_t index) {
    const Floats<N> x = load<T, N>(op.values, index);
    store<T>(each<N>([&](int i) { return x[i] * scale; }), op.values, index);
  });
}

template <class T, int N>
__global__ void __launch_bounds__(kThreads) head_norm_backward_kernel(const HeadNorm op) {
  const HeadPart<T, N> part{op};
  const float along_y = part.mean_product(op.gradient, op.values);
  part.for_packs([&](int64_t index) {
    const Floats<N> y = load<T, N>(op.values, index), gradient = load<T, N>(op.gradient, index);
    const float scale = op.scales[part.head];
    store<T>(each<N>([&](int i) { return (gradient[i] - y[i] * along_y) * scale; }), op.gradient,
             index);
  });
}

Grid grid_of(const HeadNorm& op) {
  return {dim3(ceil_div(op.shape.rows * op.heads * kHeadLanes, kThreads))};
}

}  // namespace

void head_norm_forward(const HeadNorm& op) {
  with_head_packing(op.shape, op.head_size, [&]<class T, int N>(Packing<T, N>) {
    launch<head_norm_forward_kernel<T, N>>(grid_of(op), op);
  });
}

void head_norm_backward(const HeadNorm& op) {
  with_head_packing(op.shape, op.head_size, [&]<class T, int N>(Packing<T, N>) {
    launch<head_norm_backward_kernel<T, N>>(grid_of(op), op);
  });
}

}  // namespace attend::kernels::cuda

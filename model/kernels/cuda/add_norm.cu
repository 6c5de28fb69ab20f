// Bias + dropout + residual + LayerNorm. A row is read once, and stays in registers.
//
// A thread holds 16 of its elements, so a warp holds a row of up to 512. A wider one takes a team
// of 2, 4 or 8 warps, and a block has as many teams as fit.

#include "model/kernels/cuda/grid.cuh"
#include "model/kernels/cuda/ptx.cuh"

namespace attend::kernels::cuda {
namespace {

constexpr int kHeld = 16;
static_assert(kHeld * kThreads == kWidestNorm);
using Held = Floats<kHeld>;

__host__ __device__ int warps_a_team(int64_t width) {
  int warps = 1;
  while (warps * kWarpSize * kHeld < width) warps *= 2;
  return warps;
}

// One thread's place in its team. Columns beyond the width, and all columns of a row beyond the
// last, load as zeros and are not stored, so every thread can go on to the next barrier.
template <int N>
class Team {
 public:
  __device__ explicit Team(const Matrix& shape)
      : rows_(shape.rows), width_(shape.width), warps_(warps_a_team(shape.width)) {}

  __device__ int teams() const { return kWarps / warps_; }
  __device__ int team() const { return warp() / warps_; }
  __device__ int member() const { return threadIdx.x & (warps_ * kWarpSize - 1); }
  // Of held element i. Neighbouring threads hold neighbouring packs.
  __device__ int column(int i) const { return (i / N * warps_ * kWarpSize + member()) * N + i % N; }

  template <class T>
  __device__ Held load_row(const void* matrix, int64_t row) const {
    if constexpr (N == kPack && sizeof(T) == 2) {
      // Widening a pack beside its load would make the next load wait for it.
      uint4 packs[kHeld / N]{};
      for_packs(row < rows_, [&](int first) {
        const T* const place = static_cast<const T*>(matrix) + row * width_ + column(first);
        packs[first / N] = *reinterpret_cast<const uint4*>(place);
      });
      uint32_t words[kHeld / 2];
      memcpy(words, packs, sizeof(words));
      return each<kHeld>([&](int i) { return element_in<T>(words[i / 2], i % 2); });
    }
    Held held{};
    for_packs(row < rows_, [&](int first) {
      const Floats<N> pack = load<T, N>(matrix, row * width_ + column(first));
#pragma unroll
      for (int i = 0; i < N; ++i) held[first + i] = pack[i];
    });
    return held;
  }

  template <class T>
  __device__ void prefetch_row(const void* matrix, int64_t row) const {
    constexpr int kBytesAThread = 64;
    const int64_t column = member() * (kBytesAThread / sizeof(T));
    if (matrix == nullptr || row >= rows_ || column >= width_) return;
    prefetch(static_cast<const T*>(matrix) + row * width_ + column);
  }

  template <class T>
  __device__ void store_row(const Held& held, void* matrix, int64_t row) const {
    for_packs(row < rows_, [&](int first) {
      store<T>(each<N>([&](int i) { return held[first + i]; }), matrix,
               row * width_ + column(first));
    });
  }

  __device__ Held dropped(const Dropout& dropout, const Held& held, int64_t row) const {
    if (dropout.rng_state == nullptr) return held;
    const uint64_t key = row_key(dropout, row);
    return each<kHeld>([&](int i) { return held[i] * keep_factor(dropout, key, column(i)); });
  }

  // Over the row. Every thread of the block must call it.
  __device__ float mean(const Held& held) const {
    __shared__ float of_warp[kWarps];
    float sum = warp_reduce(sum_of(held), Add{});
    if (warps_ > 1) {
      __syncthreads();  // an earlier call may still be reading
      if (lane() == 0) of_warp[warp()] = sum;
      __syncthreads();
      sum = 0;
      for (int other = 0; other < warps_; ++other) sum += of_warp[team() * warps_ + other];
    }
    return sum / width_;
  }

  // Adds up the teams' column sums, in a fixed order, into parts[blockIdx.x, width]. Every thread
  // of the block must call it.
  __device__ void leave_partial_sum(const Held& sum, float* parts) const {
    __shared__ float of_thread[kHeld][kThreads];
    __syncthreads();  // an earlier call may still be reading
#pragma unroll
    for (int i = 0; i < kHeld; ++i) of_thread[i][threadIdx.x] = sum[i];
    __syncthreads();
    if (team() != 0) return;
    Held total{};
    for (int thread = member(); thread < kThreads; thread += warps_ * kWarpSize) {
      total = each<kHeld>([&](int i) { return total[i] + of_thread[i][thread]; });
    }
    store_row<float>(total, parts + int64_t{blockIdx.x} * width_, 0);
  }

 private:
  template <class Body>
  __device__ void for_packs(bool row_exists, Body body) const {
#pragma unroll
    for (int first = 0; first < kHeld; first += N) {
      if (row_exists && column(first) < width_) body(first);
    }
  }

  int64_t rows_;
  int width_;
  int warps_;
};

// A team a row.
template <class T, int N>
__global__ void __launch_bounds__(kThreads) add_norm_forward_kernel(const AddNorm op) {
  const Team<N> team(op.shape);
  const int64_t row = int64_t{blockIdx.x} * team.teams() + team.team();
  Held sum;
  if (op.branch == nullptr) {
    sum = team.template load_row<T>(op.sum, row);
  } else {
    sum = team.template load_row<T>(op.residual, row);
    Held branch = team.template load_row<T>(op.branch, row);
    if (op.bias != nullptr) branch = branch + team.template load_row<float>(op.bias, 0);
    sum = sum + team.dropped(op.dropout, branch, row);
    // What is normalized is the sum as it is stored, since that is what backward will read.
    sum = each<kHeld>([&](int i) { return static_cast<float>(static_cast<T>(sum[i])); });
    team.template store_row<T>(sum, op.sum, row);
  }
  if (op.gain == nullptr) return;

  const float mean = team.mean(sum);
  const Held centered =
      each<kHeld>([&](int i) { return team.column(i) < op.shape.width ? sum[i] - mean : 0; });
  const float variance = team.mean(each<kHeld>([&](int i) { return centered[i] * centered[i]; }));
  const float inverse_deviation = rsqrtf(variance + kNormEpsilon);
  if (team.member() == 0 && row < op.shape.rows) {
    op.statistics[2 * row] = mean;
    op.statistics[2 * row + 1] = inverse_deviation;
  }
  const Held gain = team.template load_row<float>(op.gain, 0);
  const Held shift = team.template load_row<float>(op.shift, 0);
  team.template store_row<T>(
      each<kHeld>([&](int i) { return centered[i] * inverse_deviation * gain[i] + shift[i]; }),
      op.output, row);
}

// The teams of all blocks take the rows in turn, and sum down their columns in registers.
//
// With n the normalized row and g = output_gradient * gain:
// sum_gradient = (g - mean(g) - n * mean(g * n)) / deviation.
template <class T, int N>
__global__ void __launch_bounds__(kThreads, N == 1 ? 1 : 2)
    add_norm_backward_kernel(const AddNorm op) {
  const Team<N> team(op.shape);
  Held gain_sum{};
  Held shift_sum{};
  Held bias_sum{};
  for (int64_t first = blockIdx.x * team.teams(); first < op.shape.rows;
       first += gridDim.x * team.teams()) {
    const int64_t row = first + team.team();
    Held gradient = team.template load_row<T>(op.output_gradient, row);
    // So few warps run at once that their own loads would leave the memory idle.
    const int64_t next_row = row + gridDim.x * team.teams();
    team.template prefetch_row<T>(op.output_gradient, next_row);
    if (op.gain != nullptr) team.template prefetch_row<T>(op.sum, next_row);
    team.template prefetch_row<T>(op.skip_gradient, next_row);
    if (op.gain != nullptr) {
      const float mean = row < op.shape.rows ? op.statistics[2 * row] : 0;
      const float inverse_deviation = row < op.shape.rows ? op.statistics[2 * row + 1] : 0;
      const Held sum = team.template load_row<T>(op.sum, row);
      const Held normal = each<kHeld>([&](int i) { return (sum[i] - mean) * inverse_deviation; });
      gain_sum = each<kHeld>([&](int i) { return gain_sum[i] + gradient[i] * normal[i]; });
      shift_sum = shift_sum + gradient;
      const Held gain = team.template load_row<float>(op.gain, 0);
      const Held g = each<kHeld>([&](int i) { return gradient[i] * gain[i]; });
      const float mean_g = team.mean(g);
      const float mean_gn = team.mean(each<kHeld>([&](int i) { return g[i] * normal[i]; }));
      gradient = each<kHeld>(
          [&](int i) { return (g[i] - mean_g - normal[i] * mean_gn) * inverse_deviation; });
      if (op.skip_gradient != nullptr) {
        gradient = gradient + team.template load_row<T>(op.skip_gradient, row);
      }
      team.template store_row<T>(gradient, op.sum_gradient, row);
    }
    if (op.branch_gradient != nullptr) {
      gradient = team.dropped(op.dropout, gradient, row);
      bias_sum = bias_sum + gradient;
      team.template store_row<T>(gradient, op.branch_gradient, row);
    }
  }
  const int64_t one_sum = gridDim.x * op.shape.width;
  team.leave_partial_sum(gain_sum, op.scratch.data);
  team.leave_partial_sum(shift_sum, op.scratch.data + one_sum);
  team.leave_partial_sum(bias_sum, op.scratch.data + 2 * one_sum);
}

int64_t blocks_for_a_team_a_row(const Matrix& shape) {
  return ceil_div(shape.rows, kWarps / warps_a_team(shape.width));
}

}  // namespace

void add_norm_forward(const AddNorm& op) {
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<add_norm_forward_kernel<T, N>>({dim3(blocks_for_a_team_a_row(op.shape))}, op);
  });
}

void add_norm_backward(const AddNorm& op) {
  // The blocks take equally long, so a few more than run at once would double the time.
  constexpr int kMostBlocksOfNccl = 32;  // each fills a multiprocessor; small cards get fewer
  const int all = device_attribute(cudaDevAttrMultiProcessorCount);
  const int at_once = 2 * (all - (op.runs_beside_nccl ? std::min(kMostBlocksOfNccl, all / 4) : 0));
  const auto parts = std::min<int64_t>({blocks_for_a_team_a_row(op.shape), kRowParts, at_once});
  with_packing(op.shape, [&]<class T, int N>(Packing<T, N>) {
    launch<add_norm_backward_kernel<T, N>>({dim3(parts)}, op);
  });
  const int64_t width = op.shape.width;
  finish_later(op.scratch, 0, parts, width, op.gain_gradient);
  finish_later(op.scratch, parts * width, parts, width, op.shift_gradient);
  finish_later(op.scratch, 2 * parts * width, parts, width, op.bias_gradient);
}

}  // namespace attend::kernels::cuda

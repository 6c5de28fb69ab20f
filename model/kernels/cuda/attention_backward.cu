// Attention's backward, in one launch and without atomics or a workspace. Half of the blocks take
// tiles of queries and give dQ. The others take tiles of keys, and give dK and dV. Both compute the
// weights P again, from the log-sums that forward left. With dP = dropout(dO Vᵀ):
//
//   dS = P (dP - sum(P dP)) / sqrt(d_k)     dQ = dS K     dK = dSᵀ Q     dV = dropout(P)ᵀ dO
//
// where a query's sum(P dP) is the dot product of its rows of dO and O.

#include "model/kernels/cuda/attention.cuh"

namespace attend::kernels::cuda {
namespace {

// All that is needed of a tile of queries.
template <class T, int W>
struct QueryTile {
  int first;
  Tile<T, W> queries;
  Tile<T, W> output_gradient;
  Floats<2> log_sum;  // of this lane's two rows, as is the next
  Floats<2> mean_gradient;

  __device__ QueryTile(const Attention& op, const SentenceHead& head, int first)
      : first(first), output_gradient(load_tile<T, W>(head.like_output(op.output, first))) {
    const Tile<T, W> output = load_tile<T, W>(head.like_output(op.forward_output, first));
    queries = load_tile<T, W>(head.like_queries(op.queries, first));
    log_sum = each<2>([&](int half) {
      return head.has_query(first + tile_row(half)) ? head.log_sum(first + tile_row(half)) : 0;
    });
    mean_gradient = each<2>([&](int half) { return dot_same_row(output_gradient, output, half); });
  }
};

// [queries, keys], and zero where the query does not see the key or either does not exist.
struct TileGradients {
  FloatTile<2> dropped_weights;
  FloatTile<2> scores;
};

template <class T, int W>
__device__ TileGradients gradients_of(const SentenceHead& head, const QueryTile<T, W>& tile,
                                      int first_key, const Tile<T, W>& keys,
                                      const Tile<T, W>& values) {
  const FloatTile<2> scores = dot_rows(tile.queries, keys);
  const FloatTile<2> weight_gradients = dot_rows(tile.output_gradient, values);
  const FloatTile<2> kept = head.keep_factors(tile.first, first_key);
  const float scale = head.exponent_scale();
  TileGradients result;
  for_elements<2>([&](int half, int block, int pair) {
    const bool seen = head.sees(tile.first + tile_row(half), first_key + tile_column(block, pair));
    const float weight =
        seen ? fast_exp2(scores.at(half, block, pair) * scale - tile.log_sum[half]) : 0;
    const float gradient = weight_gradients.at(half, block, pair) * kept.at(half, block, pair);
    result.dropped_weights.at(half, block, pair) = weight * kept.at(half, block, pair);
    result.scores.at(half, block, pair) =
        weight * (gradient - tile.mean_gradient[half]) * (scale / kLog2E);
  });
  return result;
}

// The column sums of the tiles that a block computes: its part of a bias's gradient. Each thread
// adds into shared memory of its own, since the registers are taken.
template <int W>
class BiasSums {
 public:
  __device__ BiasSums() {
    __shared__ float sums[2 * W][kAttentionThreads];
    sums_ = sums;
    for (int i = 0; i < 2 * W; ++i) sums_[i][threadIdx.x] = 0;
  }

  __device__ void add(const FloatTile<W>& tile) {
#pragma unroll
    for (int i = 0; i < 2 * W; ++i) {
      sums_[i][threadIdx.x] += tile.at(0, i / 2, i % 2) + tile.at(1, i / 2, i % 2);
    }
  }

  // A thread a column, found where TileMemory puts it. Every thread of the block must call it.
  __device__ void leave(float* part, int size) const {
    __syncthreads();
    const int column = threadIdx.x;
    if (column >= size) return;
    float total = 0;
    for (int thread = column / kPack % kLanesARow; thread < kAttentionThreads;
         thread += kLanesARow) {
      total += sums_[column / (kPack * kLanesARow) * kPack + column % kPack][thread];
    }
    part[column] = total;
  }

 private:
  float (*sums_)[kAttentionThreads];
};

template <class T, int W>
__device__ void query_gradients(const Attention& op, const SentenceHead& head, int first_query,
                                BiasSums<W>& bias) {
  const QueryTile<T, W> tile(op, head, first_query);
  FloatTile<W> sum{};
  head.for_key_tiles(first_query, [&](int first_key) {
    const Tile<T, W> keys = load_tile<T, W>(head.like_keys(op.keys, first_key));
    const Tile<T, W> values = load_tile<T, W>(head.like_values(op.values, first_key));
    add_weighted_rows(sum, rounded<T>(gradients_of(head, tile, first_key, keys, values).scores),
                      keys);
  });
  store_tile<T>(sum, head.like_queries(op.query_gradient, first_query));
  bias.add(sum);
}

// Of the keys, the values or both. The registers hold both only for heads of up to 64.
template <class T, int W, bool kOfKeys, bool kOfValues>
__device__ void key_gradients(const Attention& op, const SentenceHead& head, int first_key,
                              BiasSums<W>& bias) {
  FloatTile<W> key_sum{};
  FloatTile<W> value_sum{};
  head.for_query_tiles(first_key, [&](int first_query) {
    const QueryTile<T, W> tile(op, head, first_query);
    // From the L1 cache each time: with wide heads no registers are left to keep them in.
    const Tile<T, W> keys = load_tile<T, W>(head.like_keys(op.keys, first_key));
    const Tile<T, W> values = load_tile<T, W>(head.like_values(op.values, first_key));
    const auto [weights, scores] = gradients_of(head, tile, first_key, keys, values);
    if (kOfKeys) add_weighted_rows(key_sum, transposed(rounded<T>(scores)), tile.queries);
    if (kOfValues)
      add_weighted_rows(value_sum, transposed(rounded<T>(weights)), tile.output_gradient);
  });
  if (kOfKeys) store_tile<T>(key_sum, head.like_keys(op.key_gradient, first_key));
  if (kOfValues) store_tile<T>(value_sum, head.like_values(op.value_gradient, first_key));
  if (kOfValues) bias.add(value_sum);
}

// blockIdx.x is the head and the side, so that both sides read a sentence at about the same time.
// The scratch holds the parts of the query bias's gradient, and then those of the value bias's.
template <class T, int W>
__global__ void __launch_bounds__(kAttentionThreads, W <= 4 ? 4 : 2)
    attention_backward_kernel(const __grid_constant__ Attention op) {
  if (!card_has<T>()) __trap();
  const auto [heads, d_k, d_v] = op.heads;
  const int own_head = blockIdx.x / 2;
  const int64_t part = blockIdx.y * heads + own_head;
  BiasSums<W> bias;
  if (blockIdx.x % 2 == 0) {
    for_own_tiles(
        op, op.query_offsets, op.query_rows, own_head,
        [&](const SentenceHead& head, int first) { query_gradients<T>(op, head, first, bias); });
    bias.leave(op.scratch.data + part * d_k, d_k);
    return;
  }
  for_own_tiles(op, op.key_offsets, op.key_rows, own_head,
                [&](const SentenceHead& head, int first) {
                  constexpr bool kAtOnce = W <= 8;
                  key_gradients<T, W, true, kAtOnce>(op, head, first, bias);
                  if constexpr (!kAtOnce) key_gradients<T, W, false, true>(op, head, first, bias);
                });
  bias.leave(op.scratch.data + gridDim.y * heads * d_k + part * d_v, d_v);
}

}  // namespace

void attention_backward(const Attention& op) {
  const int64_t slots = tile_slots(std::max(op.query_rows, op.key_rows), op.sentences);
  const int64_t parts = std::min<int64_t>(ceil_div(slots, kAttentionWarps), kRowParts);
  with_tile_type(op, [&]<class T, int W>(Tile<T, W>) {
    launch<attention_backward_kernel<T, W>>({dim3(2 * op.heads.count, parts), kAttentionThreads},
                                            op);
  });
  const int64_t query_width = op.heads.count * op.heads.key_size;
  finish_later(op.scratch, 0, parts, query_width, op.query_bias_gradient);
  finish_later(op.scratch, parts * query_width, parts, op.heads.count * op.heads.value_size,
               op.value_bias_gradient);
}

}  // namespace attend::kernels::cuda

// Attention's backward, in one launch and without atomics or a workspace. A warp takes a tile of
// keys, for dK and dV, and then a tile of queries, for dQ. Both times it computes the weights P
// again, from the log-sums that forward left. With dP = dropout(dO Vᵀ):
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
  struct Loaded {
    Tile<T, W> queries, output_gradient, output;
    float log_sum;  // of the row that is this lane's number
  };

  SharedTile<T, W> queries, output_gradient;
  float log_sums[kTileRows];
  float mean_gradients[kTileRows];  // sum(P dP)

  __device__ static int rows(const SentenceHead& head) { return head.queries(); }
  // From the last warp down, so that a short sentence's queries and keys have different warps.
  __device__ static int of_this_warp() { return kAttentionWarps<W> - 1 - uniform_warp(); }

  __device__ static Loaded load(const Attention& op, const SentenceHead& head, int first) {
    return {load_tile<T, W>(head.like_queries(op.queries, first)),
            load_tile<T, W>(head.like_output(op.output, first)),
            load_tile<T, W>(head.like_output(op.forward_output, first)),
            lane() < min(kTileRows, head.queries() - first) ? head.log_sum(first + lane()) : 0};
  }

  __device__ void put(const Loaded& loaded) {
    queries.put(loaded.queries);
    output_gradient.put(loaded.output_gradient);
    if (lane() < kTileRows) log_sums[lane()] = loaded.log_sum;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float mean = dot_same_row(loaded.output_gradient, loaded.output, half);
      if (lane() % kLanesARow == 0) mean_gradients[tile_row(half)] = mean;
    }
  }
};

// [queries, keys], and zero where the query does not see the key or either does not exist.
struct TileGradients {
  FloatTile<2> dropped_weights;
  FloatTile<2> scores;
};

template <class T, int W>
__device__ TileGradients gradients_of(const SentenceHead& head, int first_query,
                                      const QueryTile<T, W>& queries, int first_key,
                                      const KeyTile<T, W>& keys) {
  FloatTile<2> weights = dot_rows(queries.queries, keys.keys);
  FloatTile<2> gradients = dot_rows(queries.output_gradient, keys.values);
  head.scale_and_mask(first_query, first_key, weights);
  for_elements<2>([&](int half, int block, int pair) {
    float& weight = weights.at(half, block, pair);
    weight = fast_exp2(weight - queries.log_sums[tile_row(half)]);
  });
  FloatTile<2> dropped_weights = weights;
  head.drop(first_query, first_key, dropped_weights, gradients);
  for_elements<2>([&](int half, int block, int pair) {
    float& gradient = gradients.at(half, block, pair);
    gradient = weights.at(half, block, pair) * (gradient - queries.mean_gradients[tile_row(half)]) *
               (head.exponent_scale() * (1 / kLog2E));
  });
  return {dropped_weights, gradients};
}

// The column sums of the tiles that each warp computes: a block's part of a bias's gradient.
template <int W>
class BiasSums {
 public:
  __device__ void clear() {
    for (int i = 0; i < W / 4; ++i) own()[i] = 0;
  }

  __device__ void add(const FloatTile<W>& tile) {
    const Floats<W / 4> sums = sum_columns(tile);
#pragma unroll
    for (int i = 0; i < W / 4; ++i) own()[i] += sums[i];
  }

  // Into parts[blockIdx.y, head, size], once all warps are done.
  __device__ void leave(float* parts, int size) const {
    for (int column = threadIdx.x; column < size; column += blockDim.x) {
      float total = 0;
      for (const auto& of_warp : sums_) total += of_warp[column];
      parts[(blockIdx.y * gridDim.x + blockIdx.x) * size + column] = total;
    }
  }

 private:
  __device__ float* own() { return &sums_[warp()][first_summed_column<W>()]; }

  float sums_[kAttentionWarps<W>][8 * W];
};

// The gradients of one chunk's rows.
template <class T, int W>
class ChunkBackward {
 public:
  __device__ ChunkBackward(const Attention& op, const SentenceHead& head, int chunk)
      : op_(op), head_(head), chunk_(chunk), queries_(op, head), keys_(op, head) {
    keys_.hold(chunk, [&] { queries_.hold(chunk); });
  }

  // Of the keys, the values or both. The registers hold both only for heads of up to 64.
  template <bool kOfKeys, bool kOfValues>
  __device__ void key_gradients(BiasSums<W>& bias) {
    const int first_key = keys_.own_tile(chunk_);
    FloatTile<W> key_sum{};
    FloatTile<W> value_sum{};
    queries_.for_tiles(
        head_.queries_that_see(chunk_, kChunkRows<W>), head_.queries_that_see(first_key, kTileRows),
        [&](int first_query, const QueryTile<T, W>& tile) {
          const auto [weights, scores] =
              gradients_of(head_, first_query, tile, first_key, keys_.tile(first_key));
          if (kOfKeys) add_weighted_rows(key_sum, transposed(rounded<T>(scores)), tile.queries);
          if (kOfValues) {
            add_weighted_rows(value_sum, transposed(rounded<T>(weights)), tile.output_gradient);
          }
        });
    if (first_key >= head_.keys()) return;
    if (kOfKeys) store_tile<T>(key_sum, head_.like_keys(op_.key_gradient, first_key));
    if (kOfValues) store_tile<T>(value_sum, head_.like_values(op_.value_gradient, first_key));
    if (kOfValues) bias.add(value_sum);
  }

  // Last, since it may replace the chunk of keys.
  __device__ void query_gradients(BiasSums<W>& bias) {
    if (chunk_ >= head_.queries()) return;
    queries_.hold(chunk_);
    const int first_query = queries_.own_tile(chunk_);
    FloatTile<W> sum{};
    keys_.for_tiles(
        head_.keys_seen_by(chunk_, kChunkRows<W>), head_.keys_seen_by(first_query, kTileRows),
        [&](int first_key, const KeyTile<T, W>& tile) {
          const auto [weights, scores] =
              gradients_of(head_, first_query, queries_.tile(first_query), first_key, tile);
          add_weighted_rows(sum, rounded<T>(scores), tile.keys);
        });
    if (first_query >= head_.queries()) return;
    store_tile<T>(sum, head_.like_queries(op_.query_gradient, first_query));
    bias.add(sum);
  }

 private:
  const Attention& op_;
  const SentenceHead& head_;
  int chunk_;  // its first row
  SharedChunk<QueryTile<T, W>, W> queries_;
  SharedChunk<KeyTile<T, W>, W> keys_;
};

// The scratch holds the parts of the query bias's gradient, and then those of the value bias's.
template <class T, int W>
__global__ void __launch_bounds__(kAttentionWarps<W>* kWarpSize, W <= 8 ? 3 : 4)
    attention_backward_kernel(const __grid_constant__ Attention op) {
  if (!card_has<T>()) __trap();
  __shared__ BiasSums<W> query_bias;
  __shared__ BiasSums<W> value_bias;
  query_bias.clear();
  value_bias.clear();
  for_own_chunks<W>(op, [&](const SentenceHead& head, int chunk) {
    constexpr bool kAtOnce = W <= 8;
    ChunkBackward<T, W> backward(op, head, chunk);
    backward.template key_gradients<true, kAtOnce>(value_bias);
    if constexpr (!kAtOnce) backward.template key_gradients<false, true>(value_bias);
    backward.query_gradients(query_bias);
  });
  __syncthreads();
  const auto [heads, d_k, d_v] = op.heads;
  query_bias.leave(op.scratch.data, d_k);
  value_bias.leave(op.scratch.data + gridDim.y * heads * d_k, d_v);
}

}  // namespace

void attention_backward(const Attention& op) {
  const int64_t parts = std::min(all_slots(op), kRowParts);
  with_tile_type(op, [&]<class T, int W>(Tile<T, W>) {
    launch<attention_backward_kernel<T, W>>(
        {dim3(op.heads.count, parts), kAttentionWarps<W> * kWarpSize}, op);
  });
  const int64_t query_width = op.heads.count * op.heads.key_size;
  finish_later(op.scratch, 0, parts, query_width, op.query_bias_gradient);
  finish_later(op.scratch, parts * query_width, parts, op.heads.count * op.heads.value_size,
               op.value_bias_gradient);
}

}  // namespace attend::kernels::cuda

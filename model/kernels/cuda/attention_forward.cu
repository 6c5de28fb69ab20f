// Attention over packed sentences, on tensor cores. The weights never leave the registers: a warp
// meets the keys a tile at a time, and keeps its sums relative to the largest score so far.

#include <cfloat>

#include "model/kernels/cuda/attention.cuh"

namespace attend::kernels::cuda {
namespace {

template <class T, int W>
__device__ void attend_from_tile(const Attention& op, const SentenceHead& head, int first_query) {
  const Tile<T, W> queries = load_tile<T, W>(head.like_queries(op.queries, first_query));
  const float scale = head.exponent_scale();
  FloatTile<W> output{};
  Floats<2> top{{-FLT_MAX, -FLT_MAX}};  // of this lane's two rows, as is the next
  Floats<2> total{};                    // over this lane's keys only

  head.for_key_tiles(first_query, [&](int first_key) {
    const Tile<T, W> keys = load_tile<T, W>(head.like_keys(op.keys, first_key));
    const Tile<T, W> values = load_tile<T, W>(head.like_values(op.values, first_key));
    FloatTile<2> scores = dot_rows(queries, keys);
    const Floats<2> old_top = top;
    for_elements<2>([&](int half, int block, int pair) {
      float& score = scores.at(half, block, pair);
      const bool seen =
          head.sees(first_query + tile_row(half), first_key + tile_column(block, pair));
      score = seen ? score * scale : -INFINITY;
      top[half] = fmaxf(top[half], score);
    });
    top = each<2>([&](int half) { return warp_reduce<kLanesARow>(top[half], Larger{}); });

    const Floats<2> shrink =
        each<2>([&](int half) { return fast_exp2(old_top[half] - top[half]); });
    total = each<2>([&](int half) { return total[half] * shrink[half]; });
    for_elements<W>(
        [&](int half, int block, int pair) { output.at(half, block, pair) *= shrink[half]; });

    FloatTile<2> weights = head.keep_factors(first_query, first_key);
    for_elements<2>([&](int half, int block, int pair) {
      const float weight = fast_exp2(scores.at(half, block, pair) - top[half]);
      total[half] += weight;  // dropout comes after the softmax
      weights.at(half, block, pair) *= weight;
    });
    add_weighted_rows(output, rounded<T>(weights), values);
  });

  total = each<2>([&](int half) { return warp_reduce<kLanesARow>(total[half], Add{}); });
  const Floats<2> inverse = each<2>([&](int half) { return 1 / total[half]; });
  for_elements<W>(
      [&](int half, int block, int pair) { output.at(half, block, pair) *= inverse[half]; });
  store_tile<T>(output, head.like_output(op.output, first_query));
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int query = first_query + tile_row(half);
    if (lane() % kLanesARow == 0 && head.has_query(query)) {
      head.log_sum(query) = top[half] + log2f(total[half]);
    }
  }
}

// blockIdx.x is the head.
template <class T, int W>
__global__ void __launch_bounds__(kAttentionThreads, W <= 8 ? 4 : 2)
    attention_forward_kernel(const __grid_constant__ Attention op) {
  if (!card_has<T>()) __trap();
  for_own_tiles(
      op, op.query_offsets, op.query_rows, blockIdx.x,
      [&](const SentenceHead& head, int first) { attend_from_tile<T, W>(op, head, first); });
}

}  // namespace

void attention_forward(const Attention& op) {
  constexpr int64_t kTallestGrid = 65535;
  const int64_t blocks = ceil_div(tile_slots(op.query_rows, op.sentences), kAttentionWarps);
  with_tile_type(op, [&]<class T, int W>(Tile<T, W>) {
    launch<attention_forward_kernel<T, W>>(
        {dim3(op.heads.count, std::min(blocks, kTallestGrid)), kAttentionThreads}, op);
  });
}

}  // namespace attend::kernels::cuda

// Attention over packed sentences, on tensor cores. The weights never leave the registers: a warp
// meets the keys a tile at a time, and keeps its sums relative to the largest score so far.

#include <cfloat>

#include "model/kernels/cuda/attention.cuh"

namespace attend::kernels::cuda {
namespace {

template <class T, int W>
__device__ void attend_from_chunk(const Attention& op, const SentenceHead& head, int chunk) {
  SharedChunk<KeyTile<T, W>, W> keys(op, head);
  const int first_query = keys.own_tile(chunk);
  const Tile<T, W> queries = load_tile<T, W>(head.like_queries(op.queries, first_query));
  FloatTile<W> output{};
  Floats<2> top{{-FLT_MAX, -FLT_MAX}};  // of this lane's two rows, as is the next
  Floats<2> total{};                    // over this lane's keys only

  keys.for_tiles(
      head.keys_seen_by(chunk, kChunkRows<W>), head.keys_seen_by(first_query, kTileRows),
      [&](int first_key, const KeyTile<T, W>& tile) {
        FloatTile<2> scores = dot_rows(queries, tile.keys);
        head.scale_and_mask(first_query, first_key, scores);
        const Floats<2> old_top = top;
        for_elements<2>([&](int half, int block, int pair) {
          top[half] = fmaxf(top[half], scores.at(half, block, pair));
        });
        top = each<2>([&](int half) { return warp_reduce<kLanesARow>(top[half], Larger{}); });

        const Floats<2> shrink =
            each<2>([&](int half) { return fast_exp2(old_top[half] - top[half]); });
        total = each<2>([&](int half) { return total[half] * shrink[half]; });
        for_elements<W>(
            [&](int half, int block, int pair) { output.at(half, block, pair) *= shrink[half]; });

        FloatTile<2> weights;
        for_elements<2>([&](int half, int block, int pair) {
          weights.at(half, block, pair) = fast_exp2(scores.at(half, block, pair) - top[half]);
          total[half] += weights.at(half, block, pair);
        });
        head.drop(first_query, first_key, weights);  // after the softmax
        add_weighted_rows(output, rounded<T>(weights), tile.values);
      });
  if (first_query >= head.queries()) return;

  total = each<2>([&](int half) { return warp_reduce<kLanesARow>(total[half], Add{}); });
  const Floats<2> inverse = each<2>([&](int half) { return 1 / total[half]; });
  for_elements<W>(
      [&](int half, int block, int pair) { output.at(half, block, pair) *= inverse[half]; });
  store_tile<T>(output, head.like_output(op.output, first_query));
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int query = first_query + tile_row(half);
    if (lane() % kLanesARow == 0 && query < head.queries()) {
      head.log_sum(query) = top[half] + log2f(total[half]);
    }
  }
}

template <class T, int W>
__global__ void __launch_bounds__(kAttentionWarps<W>* kWarpSize, 4)
    attention_forward_kernel(const __grid_constant__ Attention op) {
  if (!card_has<T>()) __trap();
  for_own_chunks<W>(
      op, [&](const SentenceHead& head, int chunk) { attend_from_chunk<T, W>(op, head, chunk); });
}

}  // namespace

void attention_forward(const Attention& op) {
  constexpr int kTallestGrid = 65535;
  const dim3 blocks(op.heads.count, std::min(all_slots(op), kTallestGrid));
  with_tile_type(op, [&]<class T, int W>(Tile<T, W>) {
    launch<attention_forward_kernel<T, W>>({blocks, kAttentionWarps<W> * kWarpSize}, op);
  });
}

}  // namespace attend::kernels::cuda

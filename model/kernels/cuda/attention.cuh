#pragma once

#include "model/kernels/cuda/grid.cuh"
#include "model/kernels/cuda/tiles.cuh"

// What attention's forward and backward share. A sentence has about 30 tokens, so the unit of work
// is small: a warp takes one head of 16 rows of one sentence, and needs no other warp.
namespace attend::kernels::cuda {

inline constexpr int kAttentionWarps = 4;
inline constexpr int kAttentionThreads = kAttentionWarps * kWarpSize;

// Calls body(Tile<T, W>) with the op's element type, and the narrowest tile that holds a head.
template <class Body>
void with_tile_type(const Attention& op, Body body) {
  const int64_t size = std::max(op.heads.key_size, op.heads.value_size);
  const auto of_width = [&]<int W>() {
    op.dtype == Dtype::kFloat16 ? body(Tile<__half, W>{}) : body(Tile<__nv_bfloat16, W>{});
  };
  if (size <= 32) return of_width.template operator()<4>();
  if (size <= 64) return of_width.template operator()<8>();
  of_width.template operator()<16>();
}

// Tiles are numbered without a table, which the host would have to make for each batch: those of
// sentence s take the slots from offsets[s] / 16 + s on. That always leaves them room, and leaves
// about one slot in five empty.
__host__ __device__ inline int64_t tile_slots(int64_t rows, int64_t sentences) {
  return rows / kTileRows + sentences;
}

// The sentence that a slot belongs to. The lanes search together, narrowing it down by 32 a round.
__device__ inline int sentence_of_slot(const int32_t* offsets, int sentences, int slot) {
  int first = 0;
  for (int count = sentences; count > 1;) {
    const int step = (count + kWarpSize - 1) / kWarpSize;
    const int probe = first + lane() * step;
    const bool has_begun = lane() * step < count && tile_slots(offsets[probe], probe) <= slot;
    const int skipped = (__popc(__ballot_sync(kAllLanes, has_begun)) - 1) * step;
    first += skipped;
    count = min(step, count - skipped);
  }
  return first;
}

// One head of one sentence. Queries and keys are counted from the sentence's start.
class SentenceHead {
 public:
  __device__ SentenceHead(const Attention& op, int sentence, int head)
      : op_(op),
        head_(head),
        first_query_(op.query_offsets[sentence]),
        first_key_(op.key_offsets[sentence]),
        queries_(op.query_offsets[sentence + 1] - first_query_),
        keys_(op.key_offsets[sentence + 1] - first_key_) {}

  // Scores times this, as powers of two, are the softmax's exponentials.
  __device__ float exponent_scale() const { return kLog2E * rsqrtf(op_.heads.key_size); }

  // The tile from row `first` on, of tensors shaped like Q, the output, K and V.
  __device__ TileMemory like_queries(AnyHeadRows all, int first) const {
    return memory(all, first_query_ + first, queries_ - first, op_.heads.key_size);
  }
  __device__ TileMemory like_output(AnyHeadRows all, int first) const {
    return memory(all, first_query_ + first, queries_ - first, op_.heads.value_size);
  }
  __device__ TileMemory like_keys(AnyHeadRows all, int first) const {
    return memory(all, first_key_ + first, keys_ - first, op_.heads.key_size);
  }
  __device__ TileMemory like_values(AnyHeadRows all, int first) const {
    return memory(all, first_key_ + first, keys_ - first, op_.heads.value_size);
  }

  // Calls body(first key) for the tiles that a tile of queries sees, so a window costs O(r n d).
  template <class Body>
  __device__ void for_key_tiles(int first_query, Body body) const {
    for_tiles_around(first_query, op_.reach_back, op_.reach_ahead, keys_, body);
  }
  template <class Body>
  __device__ void for_query_tiles(int first_key, Body body) const {
    for_tiles_around(first_key, op_.reach_ahead, op_.reach_back, queries_, body);
  }

  __device__ bool has_query(int query) const { return query < queries_; }
  __device__ bool sees(int query, int key) const {
    return query < queries_ && key < keys_ && key - query <= static_cast<int>(op_.reach_ahead) &&
           query - key <= static_cast<int>(op_.reach_back);
  }

  __device__ float& log_sum(int query) const {
    return op_.log_sums[(first_query_ + query) * op_.heads.count + head_];
  }

  // What dropout multiplies this lane's weights of a tile by.
  __device__ FloatTile<2> keep_factors(int first_query, int first_key) const {
    FloatTile<2> factors{{{1, 1, 1, 1}, {1, 1, 1, 1}}};
    if (op_.dropout.rng_state == nullptr) return factors;
    const uint64_t keys[2]{row_key(op_.dropout, first_query_ + first_query + tile_row(0)),
                           row_key(op_.dropout, first_query_ + first_query + tile_row(1))};
    const auto heads = static_cast<uint32_t>(op_.heads.count);
    for_elements<2>([&](int half, int block, int pair) {
      const uint32_t channel = (first_key + tile_column(block, pair)) * heads + head_;
      factors.at(half, block, pair) = keep_factor(op_.dropout, keys[half], channel);
    });
    return factors;
  }

 private:
  __device__ TileMemory memory(AnyHeadRows all, int row, int rows, int size) const {
    return {static_cast<uint16_t*>(all.data) + row * all.stride + head_ * size,
            static_cast<int>(all.stride), rows, size};
  }

  template <class Body>
  __device__ static void for_tiles_around(int first, int before, int after, int rows, Body body) {
    const int end = min(rows, first + kTileRows + min(after, rows));  // a reach may be INT32_MAX
    for (int other = max(0, first - before); other < end; other += kTileRows) body(other);
  }

  const Attention& op_;
  int head_;
  int first_query_, first_key_;  // in the batch
  int queries_, keys_;
};

// Calls body(sentence's head, first row) for the tiles of the side with these offsets that fall to
// this warp. A block's warps take neighbouring tiles, and so find each other's rows in the L1
// cache.
template <class Body>
__device__ void for_own_tiles(const Attention& op, const int32_t* offsets, int64_t rows, int head,
                              Body body) {
  for (int slot = blockIdx.y * kAttentionWarps + warp(); slot < tile_slots(rows, op.sentences);
       slot += gridDim.y * kAttentionWarps) {
    const int sentence = sentence_of_slot(offsets, op.sentences, slot);
    const int first = (slot - tile_slots(offsets[sentence], sentence)) * kTileRows;
    if (first < offsets[sentence + 1] - offsets[sentence]) {
      body(SentenceHead(op, sentence, head), first);
    }
  }
}

}  // namespace attend::kernels::cuda

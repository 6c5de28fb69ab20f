#pragma once

#include "model/kernels/cuda/grid.cuh"
#include "model/kernels/cuda/sentence_head.cuh"

// How attention's forward and backward divide their work. A sentence has about 30 tokens, so there
// is little to compute, and what counts is to wait for memory only once. A block takes one head of
// a "chunk": up to 64 rows of a sentence, and so mostly all of it. Each warp loads a tile of those,
// and all warps read them from shared memory.
namespace attend::kernels::cuda {

// A warp for each tile of a chunk. Wide heads have fewer, to stay within 48 KB of shared memory.
template <int W>
inline constexpr int kAttentionWarps = W <= 8 ? 4 : 2;
template <int W>
inline constexpr int kChunkRows = kAttentionWarps<W> * kTileRows;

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

// Blocks find their work without a table, which the host would have to make for each batch. Each
// sentence has a slot in the grid. Before those come spare slots, one for so many of the batch's
// queries and keys. Those that fall in a sentence share its chunks with its own slot.
inline constexpr uint32_t kRowsASpareSlot = 128;

__host__ __device__ inline int spare_slots(uint32_t queries, uint32_t keys) {
  return (queries + keys) / kRowsASpareSlot;
}

__host__ __device__ inline int all_slots(const Attention& op) {
  return spare_slots(op.query_rows, op.key_rows) + op.sentences;
}

__device__ inline int spare_slots_before(const Attention& op, int sentence) {
  return spare_slots(op.query_offsets[sentence], op.key_offsets[sentence]);
}

// The lanes search together, narrowing it down by 32 a round.
__device__ inline int sentence_of_spare_slot(const Attention& op, int slot) {
  int first = 0;
  for (int count = op.sentences; count > 1;) {
    const int step = (count + kWarpSize - 1) / kWarpSize;
    const int probe = first + lane() * step;
    const bool has_begun = lane() * step < count && spare_slots_before(op, probe) <= slot;
    const int skipped = (__popc(__ballot_sync(kAllLanes, has_begun)) - 1) * step;
    first += skipped;
    count = min(step, count - skipped);
  }
  return first;
}

// Calls body(sentence's head, first row) for the chunks that fall to this block, as far as either
// side has rows. blockIdx.x is the head.
template <int W, class Body>
__device__ void for_own_chunks(const Attention& op, Body body) {
  const int spares = spare_slots(op.query_rows, op.key_rows);
  for (int slot = blockIdx.y; slot < all_slots(op); slot += gridDim.y) {
    const int sentence = slot < spares ? sentence_of_spare_slot(op, slot) : slot - spares;
    const SentenceHead head(op, sentence, blockIdx.x);
    const int first_spare = spare_slots_before(op, sentence);
    const int slots = 1 + spare_slots_before(op, sentence + 1) - first_spare;
    for (int first = slot < spares ? (1 + slot - first_spare) * kChunkRows<W> : 0;
         first < max(head.queries(), head.keys()); first += slots * kChunkRows<W>) {
      body(head, first);
    }
  }
}

// warp(), in a way that tells the compiler that it is the same in all lanes.
__device__ inline int uniform_warp() {
  return __shfl_sync(kAllLanes, warp(), 0);
}

// All that is needed of a tile of keys.
template <class T, int W>
struct KeyTile {
  struct Loaded {
    Tile<T, W> keys, values;
  };

  SharedTile<T, W> keys, values;

  __device__ static int rows(const SentenceHead& head) { return head.keys(); }
  __device__ static int of_this_warp() { return uniform_warp(); }
  __device__ static Loaded load(const Attention& op, const SentenceHead& head, int first) {
    return {load_tile<T, W>(head.like_keys(op.keys, first)),
            load_tile<T, W>(head.like_values(op.values, first))};
  }
  __device__ void put(const Loaded& loaded) {
    keys.put(loaded.keys);
    values.put(loaded.values);
  }
};

// A chunk of one side of a sentence in shared memory. `Part` is what is kept of each of its tiles,
// such as KeyTile. Every thread of the block must make the same calls.
template <class Part, int W>
class SharedChunk {
 public:
  __device__ SharedChunk(const Attention& op, const SentenceHead& head)
      : op_(op), head_(head), own_(Part::of_this_warp()) {
    __shared__ Part parts[kAttentionWarps<W>];
    parts_ = parts;
  }

  // The first row of the tile that this warp loads, and computes the results of.
  __device__ int own_tile(int chunk) const { return chunk + own_ * kTileRows; }
  __device__ const Part& tile(int first) const {
    return parts_[static_cast<uint32_t>(first) / kTileRows % kAttentionWarps<W>];
  }

  // Takes the chunk that starts at this row. Loads that `meanwhile` starts are awaited with it.
  template <class Meanwhile>
  __device__ void hold(int chunk, Meanwhile meanwhile) {
    const bool exists = own_tile(chunk) < Part::rows(head_);
    typename Part::Loaded loaded{};
    if (exists) loaded = Part::load(op_, head_, own_tile(chunk));
    meanwhile();
    __syncthreads();  // the chunk before may still be read
    if (exists) parts_[own_].put(loaded);
    __syncthreads();
    held_ = chunk;
  }

  __device__ void hold(int chunk) {
    if (chunk != held_) hold(chunk, [] {});
  }

  // Calls body(first row, part) for the tiles with any rows `of_warp`, which are among those
  // `of_block`.
  template <class Body>
  __device__ void for_tiles(RowRange of_block, RowRange of_warp, Body body) {
    of_block.for_groups<kChunkRows<W>>([&](int chunk) {
      hold(chunk);
      of_warp.within(chunk, kChunkRows<W>).template for_groups<kTileRows>([&](int first) {
        body(first, tile(first));
      });
    });
  }

 private:
  const Attention& op_;
  const SentenceHead& head_;
  int own_;  // this warp's tile
  Part* parts_;
  int held_ = -1;
};

}  // namespace attend::kernels::cuda

#pragma once

#include "model/kernels/cuda/tiles.cuh"
#include "model/kernels/kernels.h"

// Attention within one head of one sentence: where its rows lie, which keys a query sees, and which
// weights are dropped.
namespace attend::kernels::cuda {

// Rows of one side of a sentence: from `first`, and before `end`.
struct RowRange {
  int first;
  int end;

  __device__ RowRange within(int start, int count) const {
    return {max(first, start), min(end, start + count)};
  }

  // Calls body(first row) for the tiles, or the chunks, that hold any of them.
  template <int kRows, class Body>
  __device__ void for_groups(Body body) const {
    if (first >= end) return;
#pragma unroll 1
    for (int row = static_cast<uint32_t>(first) / kRows * kRows; row < end; row += kRows) body(row);
  }
};

// One head of one sentence. Queries and keys are counted from the sentence's start.
class SentenceHead {
 public:
  __device__ SentenceHead(const Attention& op, int sentence, int head)
      : op_(op),
        head_(head),
        first_query_(op.query_offsets[sentence]),
        first_key_(op.key_offsets[sentence]),
        queries_(op.query_offsets[sentence + 1] - first_query_),
        keys_(op.key_offsets[sentence + 1] - first_key_),
        exponent_scale_(kLog2E * rsqrtf(static_cast<int>(op.heads.key_size))) {}

  // Scores times this, as powers of two, are the softmax's exponentials.
  __device__ float exponent_scale() const { return exponent_scale_; }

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

  __device__ int queries() const { return queries_; }
  __device__ int keys() const { return keys_; }

  // The keys that any of `count` queries sees, and the reverse. So a window costs O(r n d).
  __device__ RowRange keys_seen_by(int first_query, int count) const {
    return around({first_query, min(first_query + count, queries_)}, op_.reach_back,
                  op_.reach_ahead, keys_);
  }
  __device__ RowRange queries_that_see(int first_key, int count) const {
    return around({first_key, min(first_key + count, keys_)}, op_.reach_ahead, op_.reach_back,
                  queries_);
  }

  // Scores [queries, keys] as exponents of two, and minus infinity where the query does not see the
  // key or either does not exist.
  __device__ void scale_and_mask(int first_query, int first_key, FloatTile<2>& scores) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const auto [first, end] = keys_seen_by(first_query + tile_row(half), 1);
      const uint32_t count = max(0, end - first);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint32_t place = first_key + tile_column(i / 2, i % 2) - first;  // huge if before
        float& score = scores.at(half, i / 2, i % 2);
        score = place < count ? score * exponent_scale_ : -INFINITY;
      }
    }
  }

  __device__ float& log_sum(int query) const {
    return op_.log_sums[(first_query_ + query) * op_.heads.count + head_];
  }

  // Multiplies each of these tiles [queries, keys] by what dropout multiplies the weights by.
  template <class... Tiles>
  __device__ void drop(int first_query, int first_key, Tiles&... tiles) const {
    if (op_.dropout.rng_state == nullptr) return;
    const uint64_t keys[2]{row_key(op_.dropout, first_query_ + first_query + tile_row(0)),
                           row_key(op_.dropout, first_query_ + first_query + tile_row(1))};
    const auto heads = static_cast<uint32_t>(op_.heads.count);
    for_elements<2>([&](int half, int block, int pair) {
      const uint32_t channel = (first_key + tile_column(block, pair)) * heads + head_;
      const float factor = keep_factor(op_.dropout, keys[half], channel);
      ((tiles.at(half, block, pair) *= factor), ...);
    });
  }

 private:
  __device__ TileMemory memory(AnyHeadRows all, int row, int rows, int size) const {
    return {static_cast<uint16_t*>(all.data) + row * all.stride + head_ * size,
            static_cast<int>(all.stride), rows, size};
  }

  __device__ static RowRange around(RowRange own, int before, int after, int rows) {
    const int end = min(rows, own.end + min(after, rows));  // a reach may be INT32_MAX
    return {max(0, own.first - before), own.first < own.end ? end : 0};
  }

  const Attention& op_;
  int head_;
  int first_query_, first_key_;  // in the batch
  int queries_, keys_;
  float exponent_scale_;
};

}  // namespace attend::kernels::cuda

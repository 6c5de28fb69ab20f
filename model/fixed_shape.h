#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/packed_batch.h"

// A CUDA graph replays fixed sizes. A micro-batch is therefore filled up with dummy pairs to one of
// a few fixed shapes. Rows outside any sentence would be left unwritten by attention and turn the
// gradients into NaN; dummy pairs have no targets, so they add exactly nothing.
namespace attend {

// The tightest fixed shape for a batch. Its tokens are rounded up by at most 1.6%, or by 64.
// `length_limit` is the longest sentence that the model takes.
BatchShape fixed_shape_for(const BatchShape& batch, int64_t length_limit);

struct BatchLimits {
  int64_t tokens;  // of either side of a batch of several pairs
  int64_t longest_sentence;
  int64_t length_limit;  // the model's, which dummies must keep to as well
};

// The few fixed shapes that leave the least filler in batches like those of `sample`. The first is
// the largest. It has room for batches somewhat larger than all of them, and for any single pair.
std::vector<BatchShape> choose_fixed_shapes(std::span<const BatchShape> sample,
                                            const BatchLimits& limits);

// Of the fixed shapes that `batch` can be filled up to, the one with the least filler.
std::optional<BatchShape> tightest_for(const BatchShape& batch, std::span<const BatchShape> fixed);

// `shape` is from one of the functions above. Pairs for which no filler is left stay empty.
PackedBatch fill_to(const BatchShape& shape, PackedBatch batch);

}  // namespace attend

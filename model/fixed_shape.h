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

// Returns the smallest fixed shape that `batch` can be filled up to. The counts of tokens are
// rounded up by at most 1.6%, or by 64. `length_limit` is the longest sentence that the model
// takes.
BatchShape fixed_shape_for(const BatchShape& batch, int64_t length_limit);

struct BatchLimits {
  int64_t tokens;  // the most tokens on either side of a micro-batch that has several pairs
  int64_t longest_sentence;  // in tokens, of the training data
  int64_t length_limit;      // the longest sentence that the model takes, which binds dummies too
};

// Returns the few fixed shapes that leave the least filler in batches like those of `sample`. The
// first shape is the largest. It has room for a batch somewhat larger than any in the sample, and
// for any single pair.
std::vector<BatchShape> choose_fixed_shapes(std::span<const BatchShape> sample,
                                            const BatchLimits& limits);

// Returns the shape in `fixed` that `batch` fills with the least filler, or nothing if none fits.
std::optional<BatchShape> tightest_for(const BatchShape& batch, std::span<const BatchShape> fixed);

// Returns `batch` with dummy pairs appended, so that it has exactly `shape`, which must come from
// one of the functions above. If the filler tokens run out, the remaining pairs are empty.
PackedBatch fill_to(const BatchShape& shape, PackedBatch batch);

}  // namespace attend

#pragma once

#include <compare>
#include <cstdint>

#include "core/packed_batch.h"

// A CUDA graph replays fixed sizes. A micro-batch is therefore filled up with dummy pairs to one of
// a few shapes. Rows outside any sentence would be left unwritten by attention and turn the
// gradients into NaN; dummy pairs have no targets, so they add exactly nothing.
namespace attend {

struct FixedShape {
  int64_t sentences;
  int64_t source_tokens;
  int64_t target_tokens;
  int64_t longest;  // a bound on any sentence

  auto operator<=>(const FixedShape&) const = default;
};

// Rounds up coarsely enough that a run meets few shapes, and finely enough to waste a few percent.
// No sentence will be longer than `length_limit`.
FixedShape fixed_shape_for(const PackedBatch& batch, int64_t length_limit);

// `shape` is that of fixed_shape_for().
PackedBatch fill_to(const FixedShape& shape, PackedBatch batch);

}  // namespace attend

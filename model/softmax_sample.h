#pragma once

#include <vector>

#include "core/packed_batch.h"

namespace attend {

// The pieces that a step's softmax is over, where it is not over the whole vocabulary.
// They are all targets of the step, on any rank, and a uniform draw from the other pieces. A
// drawn piece stands for those that were not drawn: with 1,000 targets among 9,000 pieces and 500
// drawn, each drawn piece counts 16 times. The softmax's denominator is then right on average.
class SoftmaxSample {
 public:
  // `is_target` has an entry for each target id. Of the first `classes` ids, at least `further` are
  // drawn beside the targets: as many as fill the last tile of the GEMM. `key` seeds the draw.
  SoftmaxSample(const std::vector<bool>& is_target, int64_t classes, int64_t further, uint64_t key);

  // The columns of the logits. Those after the drawn pieces are padding.
  int64_t width() const { return width_; }
  // Adds padding, which changes no loss, up to `columns` or to the rows of the output head.
  void widen_to(int64_t columns);

  // The piece in each column. No piece is in two columns.
  std::span<const TokenId> pieces() const { return std::span(pieces_).first(width_); }
  // How many times a column counts: 1 for a target, more for a drawn piece, and 0 for padding.
  float multiplicity(int64_t column) const {
    return column < targets_ ? 1 : column < targets_ + drawn_ ? drawn_multiplicity_ : 0;
  }
  // The column of a target of the step. kNoToken stays kNoToken.
  TokenId column_of(TokenId target) const { return target < 0 ? target : columns_[target]; }

 private:
  TokenIds pieces_;   // every row of the output head: the targets, the drawn, and then the rest
  TokenIds columns_;  // by id; only the targets' entries are filled in
  int64_t targets_ = 0;
  int64_t drawn_ = 0;
  int64_t width_ = 0;
  float drawn_multiplicity_ = 0;
};

}  // namespace attend

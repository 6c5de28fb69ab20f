#pragma once

#include <vector>

#include "core/flat_layout.h"

namespace attend {

// Which rank owns which parameters. A rank's share is one range of the flat buffers, cut between
// tensors or between the rows of one, and the shares are about equally much work.
//
// A rank saves and loads its share of a checkpoint. With a sharded optimizer (ZeRO stage 1) it also
// gets the summed gradients of that share alone, and keeps optimizer state for nothing else.
class Partition {
 public:
  struct Options {
    int rank = 0;
    int ranks = 1;
    bool shard_optimizer = false;
    bool whole_matrices = false;  // then only embeddings are cut
  };
  Partition(const FlatLayout& layout, const Options& options);

  const FlatLayout& layout() const { return layout_; }
  // By rank. They tile the buffer, and some may be empty.
  const std::vector<Range>& shares() const { return shares_; }
  Range own_share() const { return shares_[rank_]; }
  // Each rank's part of `range`, counted from its beginning.
  std::vector<Range> shares_within(Range range) const;

  bool is_sharded() const { return is_sharded_; }
  // What this rank's optimizer updates.
  Range optimizer_range() const {
    return overlap(is_sharded_ ? own_share() : layout_.all(), layout_.trainable());
  }

 private:
  const FlatLayout& layout_;
  std::vector<Range> shares_;
  int rank_;
  bool is_sharded_;
};

}  // namespace attend

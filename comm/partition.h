#pragma once

#include <vector>

#include "core/flat_layout.h"

namespace attend {

// Which rank owns which parameters.
//
// A rank's share is one range of the flat buffers, cut between tensors or between the rows of one.
// The shares are about equally much work, and each rank saves and loads its share of a checkpoint.
//
// Gradients and weights travel in buckets. With a sharded optimizer (ZeRO stage 1), a rank gets the
// summed gradients of a part of each bucket alone, and keeps optimizer state for nothing else.
class Partition {
 public:
  // Where a sharded optimizer's rule allows the parameters to be cut.
  enum class Cuts {
    kAnywhere,        // every bucket is then cut into equal parts, which NCCL moves fastest
    kBetweenRows,     // a rank's part of a bucket is then what lies in its share, as with the next
    kBetweenMatrices  // and between the rows of tables
  };
  struct Options {
    int rank = 0;
    int ranks = 1;
    bool shard_optimizer = false;
    Cuts cuts = Cuts::kBetweenRows;
    int64_t bucket_floats = INT32_MAX;
  };
  Partition(const FlatLayout& layout, const Options& options);

  const FlatLayout& layout() const { return layout_; }
  // By rank. They tile the buffer, and some may be empty.
  const std::vector<Range>& shares() const { return shares_; }
  Range own_share() const { return shares_[rank_]; }
  // What of `range` lies in each rank's share, counted from the beginning of `range`.
  std::vector<Range> shares_within(Range range) const;

  // Rising. They tile what is trained. A table that comes first is a bucket by itself. With a
  // sharded optimizer every table is, and vectors share no bucket with matrices.
  const std::vector<Range>& buckets() const { return buckets_; }

  bool is_sharded() const { return is_sharded_; }
  // What each rank's sharded optimizer updates of a bucket, counted from the bucket's beginning.
  std::vector<Range> parts_of(Range bucket) const;
  // This rank's part, or all of the bucket if the optimizer is not sharded, in the flat buffer.
  Range own_part_of(Range bucket) const;
  // What this rank's optimizer updates: rising, and none empty.
  std::vector<Range> optimizer_ranges() const;

 private:
  const FlatLayout& layout_;
  std::vector<Range> shares_;
  std::vector<Range> buckets_;
  int rank_;
  bool is_sharded_;
  bool has_equal_parts_;
};

}  // namespace attend

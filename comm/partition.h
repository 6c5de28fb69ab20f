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
    // Every bucket is cut into equal parts, which NCCL moves fastest.
    kAnywhere,
    // No row is cut. A rank's part of a bucket is what lies in that rank's share.
    kBetweenRows,
    // Like kBetweenRows, but matrices stay whole, as Muon needs. Tables are still cut between rows.
    kBetweenMatrices
  };
  struct Options {
    int rank = 0;
    int ranks = 1;
    bool shard_optimizer = false;
    Cuts cuts = Cuts::kBetweenRows;
    int64_t bucket_floats = INT32_MAX;  // a bucket's size in elements; a table may exceed it
  };
  Partition(const FlatLayout& layout, const Options& options);

  const FlatLayout& layout() const { return layout_; }
  // The share of each rank. Together they cover the flat buffer, and some may be empty.
  const std::vector<Range>& shares() const { return shares_; }
  Range own_share() const { return shares_[rank_]; }
  // Returns, for each rank, the part of `range` in that rank's share, counted from range.begin.
  std::vector<Range> shares_within(Range range) const;

  // The buckets, by rising offset. Together they cover the trained tensors. A table at the start of
  // the buffer is a bucket by itself. With a sharded optimizer every table is its own bucket, and
  // vectors share no bucket with matrices.
  const std::vector<Range>& buckets() const { return buckets_; }

  bool is_sharded() const { return is_sharded_; }
  // Returns, for each rank, the part of `bucket` that its sharded optimizer updates, counted from
  // bucket.begin.
  std::vector<Range> parts_of(Range bucket) const;
  // Returns this rank's part of `bucket`, as offsets into the flat buffer. Without a sharded
  // optimizer that is the whole bucket.
  Range own_part_of(Range bucket) const;
  // Returns the ranges of the flat buffer that this rank's optimizer updates: rising, none empty.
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

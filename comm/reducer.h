#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "comm/communicator.h"
#include "core/base/arithmetic.h"
#include "core/config/config.h"

namespace attend {

// Sums a flat gradient buffer over the ranks, in buckets, from its end to its start: the order in
// which backward finishes it. The buckets and their order depend on the sizes alone.
//
// With comm.shard_optimizer a rank gets only its share of each bucket's sum.
class Reducer {
 public:
  Reducer(const World& world, Communicator& communicator, at::Tensor gradients,
          const CommConfig& config);

  // Starts the buckets that lie wholly at or after `offset`.
  void start_from(int64_t offset);
  // Starts the rest, and makes later work see the sums.
  void finish();

  // A stretch of the buffer whose sums this rank gets.
  struct Owned {
    Range range;
    bool shared;  // every rank gets this one
  };
  const std::vector<Owned>& owned() const { return owned_; }
  bool is_sharded() const { return sharded_; }

  // Given a buffer like the gradients' that is right in owned(), makes all of it right.
  void gather(const at::Tensor& buffer);

  // Where the buckets begin, last bucket first. Alone, a rank has none.
  std::vector<int64_t> bucket_offsets() const;

 private:
  struct Bucket {
    Range range;
    Collective collective;
    at::Tensor on_wire;  // while it travels
  };

  Communicator& communicator_;
  at::Tensor gradients_;
  at::ScalarType wire_type_;
  bool sharded_;
  std::vector<Bucket> buckets_;
  std::vector<Owned> owned_;
  size_t started_ = 0;
};

}  // namespace attend

#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "comm/communicator.h"
#include "comm/partition.h"
#include "core/config/config.h"

namespace attend {

// Sums the flat gradient buffer over the ranks, in place and in buckets, from its end to its start:
// the order in which backward finishes it. A rank gets the sums of partition.optimizer_range().
class Reducer {
 public:
  Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
          const CommConfig& config);

  // Starts the buckets that lie wholly at or after `offset`.
  void start_from(int64_t offset);
  // Starts the rest, and makes later work see the sums.
  void finish();

  // Where the buckets begin, last bucket first. A job of one rank has none.
  std::vector<int64_t> bucket_offsets() const;

 private:
  struct Bucket {
    Range range;
    at::Tensor on_wire;  // while it travels: a view of the gradients, or their bf16 copy
  };

  Communicator& communicator_;
  const Partition& partition_;
  at::Tensor gradients_;
  at::ScalarType wire_type_;
  std::vector<Bucket> buckets_;
  size_t started_ = 0;
};

}  // namespace attend

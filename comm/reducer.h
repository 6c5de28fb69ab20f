#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "comm/communicator.h"
#include "comm/partition.h"
#include "core/config/config.h"

namespace attend {

// Sums the flat gradient buffer over the ranks, in place and in buckets, from its end to its start:
// the order in which backward finishes it. A rank gets the sums of partition.optimizer_ranges().
class Reducer {
 public:
  // It takes the buckets from `first` on. What lies before that is left to the caller.
  Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
          WireFormat wire, int64_t first = 0);

  // Starts the buckets that lie wholly at or after `offset`.
  void start_from(int64_t offset);
  // Starts on the gradients of one bucket, which may be a copy that lies elsewhere.
  void start_bucket(const at::Tensor& values, Range bucket);
  // Starts on any flat gradients. Every rank gets all their sums, also with a sharded optimizer.
  void start_for_all(const at::Tensor& values);
  // Starts the rest of the buckets, and makes later work see all sums.
  void finish();

  // Where the buckets begin, last bucket first. A job of one rank has none.
  std::vector<int64_t> bucket_offsets() const;

 private:
  struct Travelling {
    at::Tensor values;
    at::Tensor on_wire;  // the same memory, or a bf16 copy
  };

  Communicator& communicator_;
  const Partition& partition_;
  at::Tensor gradients_;
  at::ScalarType wire_type_;
  std::vector<Range> buckets_;
  size_t started_ = 0;
  std::vector<Travelling> travelling_;
};

}  // namespace attend

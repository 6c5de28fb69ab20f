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
  // Buckets that begin before the offset `first` are left to the caller. `wire` is the type in
  // which the gradients travel.
  Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
          WireFormat wire, int64_t first = 0);

  // Starts summing the buckets that begin at or after `offset` and are not yet started.
  void start_from(int64_t offset);
  // Starts summing one bucket. `values` holds its gradients, and may be a copy outside the buffer.
  void start_bucket(const at::Tensor& values, Range bucket);
  // Starts an all-reduce of any flat tensor: every rank gets all sums, even with a sharded
  // optimizer.
  void start_for_all(const at::Tensor& values);
  // Starts the rest of the buckets, and makes later work see all sums.
  void finish();

  // Returns the offsets at which the buckets begin, last bucket first. Empty in a job of one rank.
  std::vector<int64_t> bucket_offsets() const;

 private:
  struct InFlight {
    at::Tensor values;
    at::Tensor on_wire;  // what is sent: `values` itself, or a bf16 copy
  };

  Communicator& communicator_;
  const Partition& partition_;
  at::Tensor gradients_;
  at::ScalarType wire_type_;
  std::vector<Range> buckets_;
  size_t started_ = 0;  // how many of `buckets_` have been started in this step
  std::vector<InFlight> in_flight_;
};

}  // namespace attend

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
  // The buckets reach down to `first`. What lies before that is for start().
  Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
          const CommConfig& config, int64_t first = 0);

  // Starts the buckets that lie wholly at or after `offset`.
  void start_from(int64_t offset);
  // Starts on any flat gradients, of which each rank owns its range in `shares`.
  void start(const at::Tensor& values, std::vector<Range> shares);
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

#pragma once

#include <vector>

#include "comm/communicator.h"
#include "model/parameters.h"

namespace attend {

// After a sharded optimizer's step, brings every rank the others' new weights. They come in
// buckets, in the order of their use, so the next forward pass runs while the later ones still
// travel.
class WeightGather {
 public:
  WeightGather(Communicator& communicator, const Partition& partition, Parameters& parameters,
               const CommConfig& config);

  // Until all have been awaited, nothing else may be started on the communicator.
  void start();
  // Makes later work see the weights before `offset`. A rank may call it alone, and at any time.
  void await(int64_t offset = INT64_MAX);

  // Where the buckets begin, rising. None unless the optimizer is sharded.
  std::vector<int64_t> bucket_offsets() const;

 private:
  Communicator& communicator_;
  const Partition& partition_;
  ops::FlatBuffers& buffers_;
  std::vector<Range> buckets_;
  size_t arrived_ = 0;
};

}  // namespace attend

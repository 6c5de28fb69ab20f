#pragma once

#include <vector>

#include "comm/communicator.h"
#include "model/parameters.h"

namespace attend {

// After a sharded optimizer's step, brings every rank the others' new weights. They come in
// buckets, in the order of their use, so the next forward pass runs while the later ones still
// travel. Tables and matrices come in the compute type alone, since ops read nothing else of them.
class WeightGather {
 public:
  WeightGather(Communicator& communicator, const Partition& partition, Parameters& parameters);

  // Until all have been awaited, nothing else may be started on the communicator.
  void start();
  // Makes later work see the weights before `offset`. A rank may call it alone, and at any time.
  void await(int64_t offset = INT64_MAX);

  // Brings the fp32 values of all weights too, for a checkpoint. All ranks call it together.
  void complete();

  // Where the buckets begin, rising. None unless the optimizer is sharded.
  std::vector<int64_t> bucket_offsets() const;

 private:
  struct Bucket {
    Range range;
    bool holds_vectors;  // which travel in fp32
  };

  Communicator& communicator_;
  const Partition& partition_;
  ops::FlatBuffers& buffers_;
  std::vector<Bucket> buckets_;
  size_t arrived_ = 0;
};

}  // namespace attend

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

  // Starts an all-gather for each bucket. Until all buckets have been awaited, no other collective
  // may be started on the communicator.
  void start();
  // Makes later work see the new weights below the flat `offset`. A rank may call this alone, and
  // at any time.
  void await(int64_t offset = INT64_MAX);

  // Brings the fp32 values of all weights too, for a checkpoint. All ranks call it together.
  void complete();

  // The flat offset at which each bucket begins, in ascending order. Empty unless the optimizer is
  // sharded.
  std::vector<int64_t> bucket_offsets() const;

 private:
  struct Bucket {
    Range range;
    bool holds_vectors;  // biases or gains, which make the whole bucket travel in fp32
  };

  Communicator& communicator_;
  const Partition& partition_;
  ops::FlatBuffers& buffers_;
  std::vector<Bucket> buckets_;
  size_t arrived_ = 0;  // the number of buckets that have been awaited
};

}  // namespace attend

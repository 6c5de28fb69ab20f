#include "train/optim/weight_gather.h"

#include <algorithm>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"

namespace attend {

WeightGather::WeightGather(Communicator& communicator, const Partition& partition,
                           Parameters& parameters, const CommConfig& config)
    : communicator_(communicator), partition_(partition), buffers_(parameters.buffers()) {
  const int64_t size = partition.is_sharded() ? partition.layout().trainable().size() : 0;
  for (int64_t begin = 0; begin < size; begin = buckets_.back().end) {
    buckets_.push_back({begin, std::min(begin + round_up(config.bucket_floats(), 64), size)});
  }
  arrived_ = buckets_.size();
}

void WeightGather::start() {
  for (const Range bucket : buckets_) {
    at::Tensor weights = slice(buffers_.weights, bucket);
    communicator_.start_all_gather(weights, partition_.shares_within(bucket));
  }
  arrived_ = 0;
}

void WeightGather::await(int64_t offset) {
  for (; arrived_ < buckets_.size() && buckets_[arrived_].begin < offset; ++arrived_) {
    const timing::Scope wait(timing::phases(), timing::kWaitingForRanks);
    communicator_.finish_oldest();
    const Range bucket = buckets_[arrived_];
    if (buffers_.compute_weights.is_same(buffers_.weights)) continue;
    slice(buffers_.compute_weights, bucket).copy_(slice(buffers_.weights, bucket));
  }
}

std::vector<int64_t> WeightGather::bucket_offsets() const {
  std::vector<int64_t> offsets(buckets_.size());
  std::ranges::transform(buckets_, offsets.begin(), &Range::begin);
  return offsets;
}

}  // namespace attend

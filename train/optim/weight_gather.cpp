#include "train/optim/weight_gather.h"

#include <algorithm>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"

namespace attend {

WeightGather::WeightGather(Communicator& communicator, const Partition& partition,
                           Parameters& parameters)
    : communicator_(communicator), partition_(partition), buffers_(parameters.buffers()) {
  if (!partition.is_sharded()) return;
  for (const Range bucket : partition.buckets()) {
    const auto is_vector_in_it = [&](const FlatLayout::Entry& entry) {
      return entry.role == ParameterRole::kVector &&
             !overlap({entry.offset, entry.offset + entry.elements()}, bucket).empty();
    };
    buckets_.push_back(
        {bucket, std::ranges::any_of(partition.layout().entries(), is_vector_in_it)});
  }
  arrived_ = buckets_.size();
}

void WeightGather::start() {
  for (const auto& [range, holds_vectors] : buckets_) {
    at::Tensor weights = slice(holds_vectors ? buffers_.weights : buffers_.compute_weights, range);
    communicator_.start_all_gather(weights, partition_.parts_of(range));
  }
  arrived_ = 0;
}

void WeightGather::await(int64_t offset) {
  for (; arrived_ < buckets_.size() && buckets_[arrived_].range.begin < offset; ++arrived_) {
    const timing::Scope wait(timing::phases(), timing::kWaitingForRanks);
    communicator_.finish_oldest();
    const auto [range, holds_vectors] = buckets_[arrived_];
    if (!holds_vectors || buffers_.compute_weights.is_same(buffers_.weights)) continue;
    slice(buffers_.compute_weights, range).copy_(slice(buffers_.weights, range));  // GEMMs' biases
  }
}

void WeightGather::complete() {
  await();
  if (buckets_.empty() || buffers_.compute_weights.is_same(buffers_.weights)) return;
  communicator_.all_gather_buckets(buffers_.weights, partition_);
}

std::vector<int64_t> WeightGather::bucket_offsets() const {
  std::vector<int64_t> offsets(buckets_.size());
  std::ranges::transform(buckets_, offsets.begin(),
                         [](const Bucket& bucket) { return bucket.range.begin; });
  return offsets;
}

}  // namespace attend

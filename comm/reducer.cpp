#include "comm/reducer.h"

#include <algorithm>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"

namespace attend {
Reducer::Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
                 const CommConfig& config)
    : communicator_(communicator),
      partition_(partition),
      gradients_(gradients),
      wire_type_(config.wire == WireFormat::kBf16 ? at::kBFloat16 : at::kFloat) {
  const int64_t ranks = std::ssize(partition.shares());
  // A ring all-reduce cuts a bucket into a chunk for each rank, and these are then aligned.
  const int64_t bucket_size = round_up(
      static_cast<int64_t>(config.bucket_megabytes * (1 << 20) / sizeof(float)), 64 * ranks);
  for (int64_t end = gradients_.numel(); end > 0 && ranks > 1; end -= bucket_size) {
    buckets_.push_back({{std::max<int64_t>(end - bucket_size, 0), end}});
  }
}

void Reducer::start_from(int64_t offset) {
  for (; started_ < buckets_.size() && buckets_[started_].range.begin >= offset; ++started_) {
    Bucket& bucket = buckets_[started_];
    bucket.on_wire = slice(gradients_, bucket.range).to(wire_type_);
    if (partition_.is_sharded()) {
      communicator_.start_reduce_scatter(bucket.on_wire, partition_.shares_within(bucket.range));
    } else {
      communicator_.start_all_reduce(bucket.on_wire);
    }
  }
}

void Reducer::finish() {
  const timing::Scope phase(timing::phases(), timing::kWaitingForRanks);
  start_from(0);
  communicator_.finish();
  for (Bucket& bucket : buckets_) {
    const at::Tensor sums = std::exchange(bucket.on_wire, {});
    if (wire_type_ != at::kFloat) slice(gradients_, bucket.range).copy_(sums);
  }
  started_ = 0;
}

std::vector<int64_t> Reducer::bucket_offsets() const {
  std::vector<int64_t> offsets;
  offsets.reserve(buckets_.size());
  for (const Bucket& bucket : buckets_) offsets.push_back(bucket.range.begin);
  return offsets;
}

}  // namespace attend

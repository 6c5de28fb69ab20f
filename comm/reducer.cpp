#include "comm/reducer.h"

#include <algorithm>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"

namespace attend {
Reducer::Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
                 const CommConfig& config, int64_t first)
    : communicator_(communicator),
      partition_(partition),
      gradients_(gradients),
      wire_type_(config.wire == WireFormat::kBf16 ? at::kBFloat16 : at::kFloat) {
  const int64_t ranks = std::ssize(partition.shares());
  // A ring all-reduce cuts a bucket into a chunk for each rank, and these are then aligned.
  const int64_t bucket_size = round_up(config.bucket_floats(), 64 * ranks);
  for (int64_t end = partition.layout().trainable().end; end > first && ranks > 1;
       end -= bucket_size) {
    buckets_.push_back({std::max(end - bucket_size, first), end});
  }
}

void Reducer::start_from(int64_t offset) {
  for (; started_ < buckets_.size() && buckets_[started_].begin >= offset; ++started_) {
    start(slice(gradients_, buckets_[started_]), partition_.shares_within(buckets_[started_]));
  }
}

void Reducer::start(const at::Tensor& values, std::vector<Range> shares) {
  at::Tensor on_wire = values.to(wire_type_);
  if (partition_.is_sharded()) {
    communicator_.start_reduce_scatter(on_wire, std::move(shares));
  } else {
    communicator_.start_all_reduce(on_wire);
  }
  travelling_.push_back({values, on_wire});
}

void Reducer::finish() {
  const timing::Scope phase(timing::phases(), timing::kWaitingForRanks);
  start_from(0);
  communicator_.finish();
  for (const auto& [values, on_wire] : std::exchange(travelling_, {})) {
    if (wire_type_ != at::kFloat) values.copy_(on_wire);
  }
  started_ = 0;
}

std::vector<int64_t> Reducer::bucket_offsets() const {
  std::vector<int64_t> offsets;
  offsets.reserve(buckets_.size());
  for (const Range bucket : buckets_) offsets.push_back(bucket.begin);
  return offsets;
}

}  // namespace attend

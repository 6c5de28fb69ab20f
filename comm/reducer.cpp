#include "comm/reducer.h"

#include <algorithm>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"

namespace attend {
Reducer::Reducer(const World& world, Communicator& communicator, at::Tensor gradients,
                 const CommConfig& config)
    : communicator_(communicator),
      gradients_(std::move(gradients)),
      wire_type_(config.wire == WireFormat::kBf16 ? at::kBFloat16 : at::kFloat),
      sharded_(config.shard_optimizer && world.size() > 1) {
  const int64_t size = gradients_.numel();
  // Shares are equal and aligned. What does not divide is a last, small bucket that all ranks own.
  const int64_t unit = 64 * world.size();
  const int64_t shared_end = sharded_ ? size % unit : size;
  const int64_t bucket_size =
      round_up(static_cast<int64_t>(config.bucket_megabytes * (1 << 20) / sizeof(float)), unit);
  for (int64_t end = size; end > 0 && world.size() > 1; end = buckets_.back().range.begin) {
    const bool scatters = end > shared_end;
    const Range range{std::max(end - bucket_size, scatters ? shared_end : 0), end};
    buckets_.push_back({range, scatters ? Collective::kReduceScatter : Collective::kAllReduce});
    if (!scatters) continue;
    const Range share = share_of(range.size(), world.rank(), world.size());
    owned_.push_back({{range.begin + share.begin, range.begin + share.end}, /*shared=*/false});
  }
  if (shared_end > 0) owned_.push_back({{0, shared_end}, /*shared=*/true});
}

void Reducer::start_from(int64_t offset) {
  for (; started_ < buckets_.size() && buckets_[started_].range.begin >= offset; ++started_) {
    Bucket& bucket = buckets_[started_];
    bucket.on_wire = slice(gradients_, bucket.range).to(wire_type_);
    communicator_.start(bucket.collective, bucket.on_wire);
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

void Reducer::gather(const at::Tensor& buffer) {
  const timing::Scope phase(timing::phases(), timing::kWaitingForRanks);
  for (const Bucket& bucket : buckets_) {
    if (bucket.collective != Collective::kReduceScatter) continue;
    communicator_.start(Collective::kAllGather, slice(buffer, bucket.range));
  }
  communicator_.finish();
}

std::vector<int64_t> Reducer::bucket_offsets() const {
  std::vector<int64_t> offsets;
  offsets.reserve(buckets_.size());
  for (const Bucket& bucket : buckets_) offsets.push_back(bucket.range.begin);
  return offsets;
}

}  // namespace attend

#include "comm/reducer.h"

#include <algorithm>
#include <ranges>

#include "core/base/timing.h"
#include "core/device/flat_tensor.h"

namespace attend {

Reducer::Reducer(Communicator& communicator, const Partition& partition, at::Tensor& gradients,
                 WireFormat wire, int64_t first)
    : communicator_(communicator),
      partition_(partition),
      gradients_(gradients),
      wire_type_(wire == WireFormat::kBf16 ? at::kBFloat16 : at::kFloat) {
  if (partition.shares().size() == 1) return;
  std::ranges::copy_if(partition.buckets() | std::views::reverse, std::back_inserter(buckets_),
                       [&](Range bucket) { return bucket.begin >= first; });
}

void Reducer::start_from(int64_t offset) {
  for (; started_ < buckets_.size() && buckets_[started_].begin >= offset; ++started_) {
    start_bucket(slice(gradients_, buckets_[started_]), buckets_[started_]);
  }
}

void Reducer::start_bucket(const at::Tensor& values, Range bucket) {
  if (!partition_.is_sharded()) return start_for_all(values);
  at::Tensor on_wire = values.to(wire_type_);
  communicator_.start_reduce_scatter(on_wire, partition_.parts_of(bucket));
  in_flight_.push_back({values, on_wire});
}

void Reducer::start_for_all(const at::Tensor& values) {
  at::Tensor on_wire = values.to(wire_type_);
  communicator_.start_all_reduce(on_wire);
  in_flight_.push_back({values, on_wire});
}

void Reducer::finish() {
  const timing::Scope phase(timing::phases(), timing::kWaitingForRanks);
  start_from(0);
  communicator_.finish();
  for (const auto& [values, on_wire] : std::exchange(in_flight_, {})) {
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

#include "train/gradient_exchange.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <numeric>

#include "core/device/flat_tensor.h"
#include "model/ops/move_rows.h"

namespace attend {

GradientExchange::GradientExchange(Communicator& communicator, const Partition& partition,
                                   Transformer& model, const CommConfig& config)
    : partition_(partition),
      kernels_(model.kernels()),
      embedding_(model.target_embedding()),
      start_token_(model.tokens().start),
      table_(embedding_.gradient().narrow(0, 0, model.tokens().sizes.target)),
      table_bucket_(slice(model.parameters().buffers().gradients,
                          embedding_.is_trained() ? partition.buckets().front() : Range{})),
      reducer_(communicator, partition, model.parameters().buffers().gradients, config.wire,
               /*first=*/table_bucket_.numel()),
      has_peers_(partition.shares().size() > 1),
      sends_table_(has_peers_ && embedding_.is_trained()) {
  if (!sends_table_) return;
  packed_ = at::empty(table_.sizes(), table_.options());
  if (partition.is_sharded()) early_copy_ = at::empty(table_bucket_.sizes(), table_.options());
  order_on_device_ = at::zeros({table_.size(0)}, table_.options().dtype(at::kLong));
}

void GradientExchange::begin_step(const std::vector<bool>& holds_token) {
  early_rows_ = 0;
  if (!sends_table_ || holds_token.empty()) return;
  // A new tensor, since a GPU may still have to fetch the last step's.
  order_ = at::empty({table_.size(0)}, at::dtype(at::kLong).pinned_memory(table_.is_cuda()));
  const std::span rows(order_.data_ptr<int64_t>(), order_.numel());
  std::iota(rows.begin(), rows.end(), 0);
  // Row 0 carries the NaN of a rank that fails.
  const auto late = std::ranges::stable_partition(
      rows, [&](int64_t row) { return !holds_token[row] && row > 0 && row != start_token_; });
  early_rows_ = late.begin() - rows.begin();
  order_on_device_.copy_(order_, /*non_blocking=*/true);
}

void GradientExchange::start_from(int64_t offset) {
  if (!has_peers_) return;
  if (stage_ == Stage::kNothing) {
    if (early_rows_ > 0) start_early_rows();
    stage_ = Stage::kEarlyRows;
  }
  reducer_.start_from(offset);
  if (offset > 0 || stage_ == Stage::kAll || !sends_table_) return;
  if (early_rows_ > 0) {
    start_packed_rows({early_rows_, table_.size(0)});
  } else {
    reducer_.start_bucket(table_bucket_, partition_.buckets().front());
  }
  stage_ = Stage::kAll;
}

void GradientExchange::start_early_rows() {
  if (!partition_.is_sharded()) return start_packed_rows({0, early_rows_});
  reducer_.start_bucket(early_copy_.copy_(table_bucket_), partition_.buckets().front());
}

void GradientExchange::start_packed_rows(Range places) {
  at::Tensor packed = slice(packed_, places);
  ops::pack_rows(kernels_, table_, slice(order_on_device_, places), packed);
  reducer_.start_for_all(packed.view(-1));
}

void GradientExchange::finish() {
  start_from(0);
  reducer_.finish();
  stage_ = Stage::kNothing;
  if (early_rows_ == 0) return;
  if (partition_.is_sharded()) {
    const Range own = partition_.own_part_of(partition_.buckets().front());
    slice(table_bucket_, own).copy_(slice(early_copy_, own));
  }
  const Range places{partition_.is_sharded() ? early_rows_ : 0, table_.size(0)};
  ops::unpack_rows(kernels_, slice(packed_, places), slice(order_on_device_, places), table_);
}

std::vector<int64_t> GradientExchange::offsets() const {
  std::vector<int64_t> offsets = reducer_.bucket_offsets();
  if (sends_table_) offsets.insert(offsets.begin(), partition_.layout().size());
  return offsets;
}

}  // namespace attend

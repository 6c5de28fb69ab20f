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
      embedding_(model.parameters().decoder.embedding),
      table_(embedding_.gradient().narrow(0, 0, model.vocabulary_size())),
      reducer_(communicator, partition, model.parameters().buffers().gradients, config,
               /*first=*/embedding_.is_trained() ? embedding_.gradient().numel() : 0),
      has_peers_(partition.shares().size() > 1),
      sends_table_(has_peers_ && embedding_.is_trained()) {
  if (!sends_table_) return;
  packed_ = at::empty(table_.sizes(), table_.options());
  order_on_device_ = at::zeros({table_.size(0)}, table_.options().dtype(at::kLong));
}

void GradientExchange::begin_step(const std::vector<bool>& holds_token) {
  early_rows_ = 0;
  if (!sends_table_ || holds_token.empty()) return;
  // A new tensor, since a GPU may still have to fetch the last step's.
  order_ = at::empty({table_.size(0)}, at::dtype(at::kLong).pinned_memory(table_.is_cuda()));
  const std::span rows(order_.data_ptr<int64_t>(), order_.numel());
  std::iota(rows.begin(), rows.end(), 0);
  // Row 0 carries the NaN of a rank that fails, and the last may be what the decoder starts from,
  // unless that is </s>, which every step holds.
  const auto late = std::ranges::stable_partition(rows, [&](int64_t row) {
    return !holds_token[row] && row > 0 && row + 1 < std::ssize(rows);
  });
  early_rows_ = late.begin() - rows.begin();
  order_on_device_.copy_(order_, /*non_blocking=*/true);
}

void GradientExchange::start_from(int64_t offset) {
  if (!has_peers_) return;
  if (stage_ == Stage::kNothing) {
    if (early_rows_ > 0) start_rows({0, early_rows_});
    stage_ = Stage::kEarlyRows;
  }
  reducer_.start_from(offset);
  if (offset > 0 || stage_ == Stage::kAll || !sends_table_) return;
  if (early_rows_ > 0) {
    start_rows({early_rows_, table_.size(0)});
  } else {
    reducer_.start(table_.view(-1), partition_.shares_within({0, table_.numel()}));
  }
  stage_ = Stage::kAll;
}

// These rows rise, so those of each owner lie together.
void GradientExchange::start_rows(Range places) {
  const std::span rows(order_.const_data_ptr<int64_t>() + places.begin, places.size());
  const auto place_of = [&](int64_t offset) -> int64_t {
    const int64_t width = table_.size(1);
    return (std::ranges::lower_bound(rows, offset / width) - rows.begin()) * width;
  };
  std::vector<Range> shares = partition_.shares();
  for (Range& share : shares) share = {place_of(share.begin), place_of(share.end)};
  at::Tensor packed = packed_.slice(0, places.begin, places.end);
  ops::pack_rows(kernels_, table_, slice(order_on_device_, places), packed);
  reducer_.start(packed.view(-1), std::move(shares));
}

void GradientExchange::finish() {
  start_from(0);
  reducer_.finish();
  if (early_rows_ > 0) ops::unpack_rows(kernels_, packed_, order_on_device_, table_);
  stage_ = Stage::kNothing;
}

std::vector<int64_t> GradientExchange::offsets() const {
  std::vector<int64_t> offsets = reducer_.bucket_offsets();
  if (sends_table_) offsets.insert(offsets.begin(), partition_.layout().size());
  return offsets;
}

}  // namespace attend

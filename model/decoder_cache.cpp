#include "model/decoder_cache.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <numeric>

namespace attend {

DecoderCache::DecoderCache(ops::Spans source, std::vector<at::Tensor> source_keys_values)
    : source_(std::move(source)),
      source_keys_values_(std::move(source_keys_values)),
      keys_values_(source_keys_values_.size()),
      history_(at::empty({1, 0}, source_.offsets.options())) {}

Sentences DecoderCache::advance(std::span<const Continuation> hypotheses) {
  // One host tensor, for one copy to the device: tokens, positions, parents, cache rows, offsets.
  const int64_t count = std::ssize(hypotheses);
  const int64_t sentences = source_.sentences();
  const at::Tensor host = at::zeros({4 * count + sentences + 1}, at::kInt);
  int32_t* const words = host.data_ptr<int32_t>();
  const std::span offsets(words + 4 * count, sentences + 1);
  for (int64_t i = 0; i < count; ++i) {
    words[i] = hypotheses[i].token;
    words[count + i] = steps();
    words[2 * count + i] = steps() == 0 ? 0 : hypotheses[i].parent;
    words[3 * count + i] = rows_++;
    ++offsets[hypotheses[i].sentence + 1];
  }
  const int64_t widest_beam = std::ranges::max(offsets);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  const auto parts =
      host.to(history_.device()).split_with_sizes({count, count, count, count, sentences + 1});
  history_ = at::cat({history_.index_select(0, parts[2]), parts[3].unsqueeze(1)}, 1);
  return {.tokens = parts[0], .positions = parts[1], .spans = {parts[4], widest_beam}};
}

at::Tensor DecoderCache::append(int64_t layer, const at::Tensor& keys_values) {
  constexpr int64_t kGrowth = 4;
  at::Tensor& stored = keys_values_[layer];
  const int64_t earlier = rows_ - keys_values.size(0);
  if (!stored.defined() || stored.size(0) < rows_) {
    const at::Tensor larger =
        at::empty({kGrowth * rows_, keys_values.size(1)}, keys_values.options());
    if (earlier > 0) larger.slice(0, 0, earlier).copy_(stored.slice(0, 0, earlier));
    stored = larger;
  }
  stored.slice(0, earlier, rows_).copy_(keys_values);
  return stored.slice(0, 0, rows_);
}

}  // namespace attend

#include "model/layers/decoder_state.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace attend {

DecoderState::DecoderState(ops::SentenceSpans source,
                           std::vector<ops::Projected> source_keys_values)
    : source_(std::move(source)),
      source_keys_values_(std::move(source_keys_values)),
      history_(at::empty({1, 0}, source_.offsets.options())) {}

StackInput DecoderState::advance(std::span<const Continuation> hypotheses) {
  // One host tensor, for one copy to the device: tokens, positions, parents, offsets, history.
  const int64_t count = std::ssize(hypotheses);
  const int64_t sentences = source_.sentences();
  const int64_t position = steps_++;
  const int64_t past = caches_.empty() ? 0 : position;  // only a cache needs a history
  const std::array sizes{count, count, count, sentences + 1, count * (past + 1)};
  const at::Tensor host = at::empty({std::reduce(sizes.begin(), sizes.end())},
                                    at::dtype(at::kInt).pinned_memory(history_.is_cuda()));
  int32_t* const words = host.data_ptr<int32_t>();
  const std::span offsets(words + 3 * count, sentences + 1);
  std::ranges::fill(offsets, 0);
  std::vector<int32_t> history;
  history.reserve(sizes.back());
  for (int64_t i = 0; i < count; ++i) {
    words[i] = hypotheses[i].token;
    words[count + i] = position;
    words[2 * count + i] = hypotheses[i].parent;
    ++offsets[hypotheses[i].sentence + 1];
    const auto parents = history_on_host_.begin() + hypotheses[i].parent * past;
    history.insert(history.end(), parents, parents + past);
    history.push_back(rows_++);
  }
  const int64_t widest_beam = std::ranges::max(offsets);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::ranges::copy(history, offsets.data() + offsets.size());
  history_on_host_ = std::move(history);

  const auto parts =
      host.to(history_.device(), at::kInt, /*non_blocking=*/true).split_with_sizes(sizes);
  for (auto& [site, rows] : recurrent_) rows = rows.index_select(0, parts[2]);
  history_ = parts[4].view({count, past + 1});
  return {.tokens = parts[0], .positions = parts[1], .spans = {parts[3], widest_beam}};
}

at::Tensor DecoderState::append(uint32_t site, const at::Tensor& rows) {
  constexpr int64_t kGrowth = 4;
  at::Tensor& stored = caches_[site];
  const int64_t earlier = rows_ - rows.size(0);
  if (!stored.defined() || stored.size(0) < rows_) {
    const at::Tensor larger = at::empty({kGrowth * rows_, rows.size(1)}, rows.options());
    if (earlier > 0) larger.slice(0, 0, earlier).copy_(stored.slice(0, 0, earlier));
    stored = larger;
  }
  stored.slice(0, earlier, rows_).copy_(rows);
  return stored.slice(0, 0, rows_);
}

}  // namespace attend

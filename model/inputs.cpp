#include "model/inputs.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "core/base/arithmetic.h"

namespace attend {
namespace {

constexpr int64_t kRngStateWords = 4;  // two int64

}  // namespace

int64_t Inputs::Side::end() const {
  return round_up(at + kRngStateWords + 2 * tokens + sentences + 1, 4);
}

Inputs::Inputs(const PackedBatch& batch, std::optional<uint64_t> dropout_key, bool pinned,
               std::vector<std::string> side_arrays, const std::optional<SoftmaxSample>& sample)
    : source_{0, batch.source.size(), batch.source.sentences(), batch.source.longest()},
      decoder_input_{source_.end(), batch.target.size(), batch.target.sentences(),
                     batch.target.longest()},
      columns_(sample ? sample->width() : 0),
      targets_at_(decoder_input_.end() + 2 * columns_),
      side_arrays_(std::move(side_arrays)),
      has_dropout_(dropout_key.has_value()),
      storage_(at::empty({targets_at_ + (1 + std::ssize(side_arrays_)) * batch.target.size()},
                         at::dtype(at::kInt).pinned_memory(pinned))) {
  PackedSentences shifted = batch.target;
  std::shift_right(shifted.tokens.begin(), shifted.tokens.end(), 1);
  for (const int32_t start : shifted.offsets) {
    if (start < shifted.size()) shifted.tokens[start] = kNoToken;  // filler may end in empty pairs
  }

  fill(source_, batch.source, batch.first_source_token, dropout_key.value_or(0));
  fill(decoder_input_, shifted, batch.first_target_token, dropout_key.value_or(0));
  std::ranges::transform(batch.target.tokens, storage_.data_ptr<int32_t>() + targets_at_,
                         [&](TokenId id) { return sample ? sample->column_of(id) : id; });
  if (sample) {
    const auto [pieces, multiplicities] = sampled_columns();
    std::ranges::copy(sample->pieces(), pieces.data_ptr<int32_t>());
    for (int64_t i = 0; float& times : std::span(multiplicities.data_ptr<float>(), columns_))
      times = sample->multiplicity(i++);
  }
  for (const std::string& name : side_arrays_) {
    float* const values = side_array(name).zero_().data_ptr<float>();
    if (batch.side_arrays.contains(name)) std::ranges::copy(batch.side_arrays.at(name), values);
  }
}

SampledColumns Inputs::sampled_columns() const {
  if (columns_ == 0) return {};
  return {storage_.narrow(0, decoder_input_.end(), columns_),
          storage_.narrow(0, decoder_input_.end() + columns_, columns_).view(at::kFloat)};
}

at::Tensor Inputs::side_array(std::string_view name) const {
  const int64_t place = std::ranges::find(side_arrays_, name) - side_arrays_.begin();
  TORCH_CHECK(place < std::ssize(side_arrays_), "no loss term lists the side array ", name);
  const int64_t tokens = decoder_input_.tokens;
  return storage_.narrow(0, targets_at_ + (1 + place) * tokens, tokens).view(at::kFloat);
}

void Inputs::fill(const Side& side, const PackedSentences& sentences, int64_t first_token,
                  uint64_t key) {
  int32_t* const start = storage_.data_ptr<int32_t>() + side.at;
  const std::array rng_state{key, static_cast<uint64_t>(first_token)};
  std::memcpy(start, rng_state.data(), sizeof(rng_state));
  int32_t* const positions = std::ranges::copy(sentences.tokens, start + kRngStateWords).out;
  for (int64_t i = 0; i < side.sentences; ++i) {
    std::iota(positions + sentences.offsets[i], positions + sentences.offsets[i + 1], 0);
  }
  std::ranges::copy(sentences.offsets, positions + side.tokens);
}

StackInput Inputs::view(const Side& side) const {
  const auto parts =
      storage_.slice(0, side.at, side.at + kRngStateWords + 2 * side.tokens + side.sentences + 1)
          .split_with_sizes({kRngStateWords, side.tokens, side.tokens, side.sentences + 1});
  return {.tokens = parts[1],
          .positions = parts[2],
          .spans = {parts[3], side.longest},
          .rng_state = has_dropout_ ? parts[0].view(at::kLong) : at::Tensor()};
}

Inputs Inputs::to(at::Device device) const {
  Inputs moved = *this;
  moved.storage_ = storage_.to(device, at::kInt, /*non_blocking=*/true);
  return moved;
}

}  // namespace attend

#include "model/fixed_shape.h"

#include <algorithm>
#include <bit>

#include "core/base/arithmetic.h"

namespace attend {

FixedShape fixed_shape_for(const PackedBatch& batch, int64_t length_limit) {
  const auto power_of_two_below = [](int64_t count) -> int64_t {
    return std::bit_floor<uint64_t>(count);
  };
  const int64_t token_step = std::max<int64_t>(
      64, power_of_two_below(std::max(batch.source.size(), batch.target.size())) / 16);
  const int64_t pairs = batch.source.sentences();
  const int64_t sentence_step = std::max<int64_t>(16, power_of_two_below(pairs) / 4);
  const int64_t longest = std::min<int64_t>(
      length_limit,
      std::bit_ceil<uint64_t>(std::max({256, batch.source.longest(), batch.target.longest()})));

  // Each dummy has at least one source and one target token, and there are enough to hold the
  // rounding's rest.
  const int64_t sentences = round_up(pairs + ceil_div(token_step, longest - 1), sentence_step);
  const int64_t dummies = sentences - pairs;
  return {sentences, round_up(batch.source.size() + dummies, token_step),
          round_up(batch.target.size() + dummies, token_step), longest};
}

PackedBatch fill_to(const FixedShape& shape, PackedBatch batch) {
  const int64_t dummies = shape.sentences - batch.source.sentences();
  for (const auto& [side, tokens] :
       {std::pair(&batch.source, shape.source_tokens), {&batch.target, shape.target_tokens}}) {
    const int64_t filler = tokens - side->size();
    for (int64_t i = 0; i < dummies; ++i) {
      side->add(Sentence(share_of(filler, i, dummies).size() - 1, kNoToken), kNoToken);
    }
  }
  return batch;
}

}  // namespace attend

#include "core/packed_batch.h"

#include <algorithm>

namespace attend {

void PackedSentences::add(std::span<const TokenId> sentence, TokenId end) {
  tokens.insert(tokens.end(), sentence.begin(), sentence.end());
  tokens.push_back(end);
  offsets.push_back(static_cast<int32_t>(tokens.size()));
}

int32_t PackedSentences::longest() const {
  int32_t longest = 0;
  for (int64_t i = 0; i < sentences(); ++i) {
    longest = std::max(longest, length(i));
  }
  return longest;
}

BatchShape PackedBatch::shape() const {
  return {source.sentences(), source.size(), target.size(),
          std::max(source.longest(), target.longest())};
}

PackedBatch PackedBatch::part(Range pairs) const {
  const auto of_side = [&](const PackedSentences& side) {
    const int32_t first = side.offsets[pairs.begin];
    PackedSentences result{
        {side.tokens.begin() + first, side.tokens.begin() + side.offsets[pairs.end]}};
    for (int64_t i = pairs.begin; i < pairs.end; ++i)
      result.offsets.push_back(side.offsets[i + 1] - first);
    return result;
  };
  PackedBatch result{of_side(source), of_side(target),
                     first_source_token + source.offsets[pairs.begin],
                     first_target_token + target.offsets[pairs.begin]};
  for (const auto& [name, values] : side_arrays) {
    result.side_arrays[name].assign(values.begin() + target.offsets[pairs.begin],
                                    values.begin() + target.offsets[pairs.end]);
  }
  return result;
}

}  // namespace attend

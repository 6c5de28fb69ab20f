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
    longest = std::max(longest, offsets[i + 1] - offsets[i]);
  }
  return longest;
}

}  // namespace attend

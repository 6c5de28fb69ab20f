#include "data/pairs/pair_sample.h"

#include "core/base/utf8.h"

namespace attend {

// Reservoir sampling.
std::optional<size_t> PairSample::offer(std::string_view source, std::string_view target) {
  bytes_.source += std::ssize(source);
  bytes_.target += std::ssize(target);
  const uint64_t slot = offered_ < most_pairs_ ? offered_ : random_.below(offered_ + 1);
  if (offered_++ < most_pairs_) lines_.resize(2 * offered_);
  if (slot >= most_pairs_) return {};
  lines_[2 * slot] = std::string(utf8_prefix(source, kMostBytesOfSentence));
  lines_[2 * slot + 1] = std::string(utf8_prefix(target, kMostBytesOfSentence));
  return slot;
}

}  // namespace attend

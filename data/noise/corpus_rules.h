#pragma once

#include <map>
#include <string>

#include "data/noise/noise_rules.h"

namespace attend {

// The NoiseRules of one corpus. Sources that begin with a tag such as ">>fr<<" may be in other
// languages than the rest, so each tag has rules of its own.
class CorpusRules {
 public:
  static constexpr int64_t kPairsOfSample = 20'000;
  using ByTag = std::map<std::string, NoiseRules, std::less<>>;  // "" for sources without a tag

  // `lines` are from PairSample. `tags` are those that the corpus's sources begin with.
  CorpusRules(std::span<const std::string> lines, std::span<const std::string> tags);

  const ByTag& by_tag() const { return by_tag_; }
  // For a tag that the sample lacked, the rules that need no sample.
  const NoiseRules& of_tag(std::string_view tag) const;

  // The corpus's tag that `source` begins with, or else nothing.
  std::string_view tag_of(std::string_view source) const;
  // Scans the pair into `scanned`, without its tag, and judges it.
  std::optional<Noise> noise_in(const SentencePair& pair, ScannedPair& scanned) const;

 private:
  ByTag by_tag_;
  NoiseRules without_sample_{std::span<const SentencePair>()};
};

}  // namespace attend

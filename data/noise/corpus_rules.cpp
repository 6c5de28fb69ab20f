#include "data/noise/corpus_rules.h"

#include <vector>

#include "core/source_tags.h"

namespace attend {

CorpusRules::CorpusRules(std::span<const std::string> lines, std::span<const std::string> tags) {
  std::map<std::string, std::vector<SentencePair>, std::less<>> samples{{"", {}}};
  for (const std::string& tag : tags) samples.try_emplace(tag);
  for (size_t i = 0; i < lines.size(); i += 2) {
    std::string_view tag = leading_tag(lines[i]);
    if (!samples.contains(tag)) tag = {};
    samples.find(tag)->second.push_back({after_tag(lines[i], tag), lines[i + 1]});
  }
  for (const auto& [tag, sample] : samples) by_tag_.try_emplace(tag, sample);
}

const NoiseRules& CorpusRules::of_tag(std::string_view tag) const {
  const auto found = by_tag_.find(tag);
  return found == by_tag_.end() ? without_sample_ : found->second;
}

std::string_view CorpusRules::tag_of(std::string_view source) const {
  const std::string_view tag = leading_tag(source);
  return by_tag_.contains(tag) ? tag : std::string_view();
}

std::optional<Noise> CorpusRules::noise_in(const SentencePair& pair, ScannedPair& scanned) const {
  const std::string_view tag = tag_of(pair.source);
  scanned.scan({after_tag(pair.source, tag), pair.target});
  return of_tag(tag).noise_in(scanned);
}

}  // namespace attend

#include "train/distil/splicer.h"

#include "data/align/links.h"

namespace attend {

// A splice at a sentence's first word would keep nothing of that sentence.
static std::vector<Range> words_after_first(std::string_view sentence) {
  std::vector<Range> words = bytes_of_words(word_parts(sentence));
  if (!words.empty()) words.erase(words.begin());
  return words;
}

Splicer::Splicer(std::vector<std::string> donors) : donors_(std::move(donors)) {
  for (uint32_t donor = 0; donor < donors_.size(); ++donor) {
    for (const Range word : words_after_first(donors_[donor]))
      places_[slice(donors_[donor], word)].push_back({donor, static_cast<uint32_t>(word.begin)});
  }
}

std::string Splicer::splice(std::string_view start, Random& random) const {
  constexpr int kTries = 10;
  const std::vector<Range> words = words_after_first(start);
  for (int tries = 0; !words.empty() && tries < kTries; ++tries) {
    const Range word = words[random.below(words.size())];
    const auto found = places_.find(slice(start, word));
    if (found == places_.end()) continue;
    const Place place = found->second[random.below(found->second.size())];
    const std::string& donor = donors_[place.donor];
    std::string spliced = std::string(start.substr(0, word.begin)).append(donor, place.byte);
    if (spliced != start && spliced != donor) return spliced;
  }
  return "";
}

}  // namespace attend

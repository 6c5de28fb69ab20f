#include "data/profile_sources.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "data/text/abbreviations.h"
#include "data/text/characters.h"
#include "data/text/openers.h"
#include "data/text/sentence_splitter.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

// The text of some sources, without their tags. They are runs of consecutive pairs from all over
// the corpus, which take few reads of its files.
std::vector<std::string> sample_of_sources(const Corpus& corpus, const Vocabularies& vocabularies) {
  constexpr int64_t kStretches = 100;
  constexpr int64_t kPairsOfStretch = 200;
  std::vector<std::string> sources;
  for (int64_t stretch = 0; stretch < kStretches; ++stretch) {
    const auto [begin, end] = share_of(corpus.pairs(), stretch, kStretches);
    for (int64_t pair = begin; pair < std::min(end, begin + kPairsOfStretch); ++pair) {
      TokenIds ids = corpus.sentence(pair, Side::kSource);
      std::erase_if(ids, [&](TokenId id) {
        return id >= vocabularies.source().size() || vocabularies.is_tag(id);
      });
      sources.push_back(in_whole_words(vocabularies.source().decode(ids), vocabularies.source()));
    }
  }
  return sources;
}

}  // namespace

SourceProfile profile_sources(const Corpus& corpus, const Vocabularies& vocabularies,
                              const SourceProfile& earlier) {
  const std::vector<std::string> sources = sample_of_sources(corpus, vocabularies);
  // Any corpus of sentences has some lines with two, and some without a letter.
  const auto is_often = [&](int64_t count) { return 4 * count > std::ssize(sources); };
  SourceProfile profile{
      .longest = std::max<int64_t>(earlier.longest, corpus.longest(Side::kSource)),
      .is_often_letterless =
          is_often(std::ssize(sources) - std::ranges::count_if(sources, has_letters)),
      .may_spell_tags = std::ranges::any_of(
          sources, [](const std::string& source) { return names_a_language(leading_tag(source)); }),
      .abbreviations = earlier.abbreviations};

  SentenceSplitter splitter("", profile);
  int64_t paragraphs = 0;
  int64_t most_sentences = 1;
  for (const std::string& source : sources) {
    const int64_t sentences = std::ssize(splitter.split(source));
    paragraphs += sentences > 1 ? 1 : 0;
    most_sentences = std::max(most_sentences, sentences);
  }
  if (is_often(paragraphs)) {
    profile.most_sentences = most_sentences;
  } else {
    Abbreviations found = abbreviations_in(sources);
    profile.abbreviations.words.merge(found.words);
    profile.abbreviations.has_ordinals |= found.has_ordinals;
    profile.openers = openers_in(sources);
  }
  return profile;
}

}  // namespace attend

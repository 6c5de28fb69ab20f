#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "data/noise/words.h"

namespace attend {

// A sentence of a corpus's sample, with the other side of its pair.
struct SampledSentence {
  const ScannedSentence* text;
  const ScannedSentence* translation;
};

// The language of one side of a corpus, as its own words show it. No language is known beforehand.
//
// Learning splits a sample into native and foreign sentences. It begins by calling those with the
// rarest words foreign, and then judges each sentence again by the words of all others, until
// little changes. Another language holds together in this, since nearly all of its words are its
// own. Another subject in the same language does not, since it shares the small words.
class SideLanguage {
 public:
  SideLanguage() = default;
  // `sample` has no sentence twice, and no copies.
  explicit SideLanguage(std::span<const SampledSentence> sample);

  // Always false if the side has no one main language, or the sample was small.
  bool is_foreign(const ScannedSentence& text, const ScannedSentence& translation,
                  const SideLanguage& other_side) const;
  bool is_mixed() const { return is_mixed_; }

  // Whether the corpus translates this word, and does not keep it as it keeps a name.
  bool translates(const Word& word) const;

  // The share of their running words that two languages have in common, from 0 to 1. Rare words do
  // not count.
  double overlap_with(const SideLanguage& other) const;

 private:
  struct KnownWord {
    float evidence = 0;  // positive for the side's language, and negative against it
    bool is_translated = false;
    bool is_rare = false;  // only one sentence of the sample has it
  };

  bool has_mostly_rare_words(const ScannedSentence& text) const;

  boost::unordered_flat_map<uint32_t, KnownWord> words_;  // by Word::hash
  // The common words, with their shares of the native sentences' words.
  boost::unordered_flat_map<uint32_t, float> frequencies_;
  float evidence_of_unknown_ = 0;
  bool can_judge_ = false;
  bool is_mixed_ = false;
};

}  // namespace attend

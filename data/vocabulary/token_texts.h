#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/text/word_parts.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// A sentence as text, and where in that text each of its tokens lies.
struct SpelledSentence {
  std::string text;
  std::vector<Range> tokens;  // in order; a token's bytes may begin with a space
};

// The text that each token of one side stands for. Tags, </s> and <unk> stand for none.
class TokenTexts {
 public:
  TokenTexts() = default;
  TokenTexts(const Vocabularies& vocabularies, Side side);

  // Many times faster than Vocabulary::decode(), but nothing is normalized or trimmed.
  SpelledSentence spell(std::span<const TokenId> ids) const;

  // Returns where the tokens lie in `text`, from which they were encoded or to which they were
  // decoded. A token that normalization has changed gets the bytes between its neighbours.
  std::vector<Range> find_in(std::string_view text, std::span<const TokenId> ids) const;

 private:
  std::vector<std::string> texts_;  // by id, with a space where a word begins or ends
};

inline BothSides<TokenTexts> token_texts_of(const Vocabularies& vocabularies) {
  return {{vocabularies, Side::kSource}, {vocabularies, Side::kTarget}};
}

inline WordBreaks word_breaks_of(const Vocabularies& vocabularies) {
  return vocabularies.source().is_pre_split() ? WordBreaks::kSpaces
                                              : WordBreaks::kSpacesAndCharacters;
}

}  // namespace attend

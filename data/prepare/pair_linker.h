#pragma once

#include "data/align/word_aligner.h"
#include "data/prepare/cleaner.h"
#include "data/vocabulary/token_texts.h"

namespace attend {

// Makes the links that prepare stores with a training pair. They count the source's tokens as
// EncodedPair::ids has them.
class PairLinker {
 public:
  explicit PairLinker(const Vocabularies& vocabularies);

  // Safe to use from several threads.
  TokenLinks by_aligner(const EncodedPair& pair, const WordAligner& aligner) const;
  // Takes the pair's line from `file`. Throws an InputError if there is none, or it does not fit.
  TokenLinks from_file(const EncodedPair& pair, SentenceReader& file) const;

 private:
  bool has_own_tag(const EncodedPair& pair) const;
  TokenLinks of_tokens(const EncodedPair& pair, const Links& links,
                       const BothSides<std::vector<Range>>& units) const;

  const Vocabularies& vocabularies_;
  BothSides<TokenTexts> texts_;
  WordBreaks breaks_;
};

}  // namespace attend

#pragma once

#include "data/align/word_aligner.h"
#include "data/prepare/cleaner.h"
#include "data/vocabulary/token_texts.h"

namespace attend {

// Makes the links that prepare stores with the pairs of one corpus: from its file of --alignments,
// or else by the aligner. They count the source's tokens as EncodedPair::ids has them.
class PairLinker {
 public:
  // With an empty `file` and a null `aligner` there are no links.
  PairLinker(const Vocabularies& vocabularies, const std::string& file, const WordAligner* aligner);

  // The aligner's links, if it makes them. Safe to use from several threads.
  TokenLinks align(const EncodedPair& pair) const;
  // Call it for every pair in turn, also one that is dropped. Returns the pair's line of the file,
  // or else pair.links. Throws an InputError if there is no such line, or it does not fit.
  TokenLinks next(const EncodedPair& pair);
  // Throws an InputError if the file has further links.
  void finish();

 private:
  TokenLinks from_file(const EncodedPair& pair, SentenceReader& file) const;
  bool has_own_tag(const EncodedPair& pair) const;
  TokenLinks of_tokens(const EncodedPair& pair, const Links& links,
                       const BothSides<std::vector<Range>>& units) const;

  const Vocabularies& vocabularies_;
  std::optional<SentenceReader> file_;
  const WordAligner* aligner_;
  BothSides<TokenTexts> texts_;
  WordBreaks breaks_;
};

}  // namespace attend

#pragma once

#include "data/dataset.h"
#include "data/stream/transform.h"
#include "data/vocabulary/token_texts.h"

namespace attend {

// Follows an example's word alignment through the transforms, which need not know of it.
class ExampleLinks {
 public:
  explicit ExampleLinks(const Dataset& data)
      : data_(data), texts_(token_texts_of(data.vocabularies())) {}

  // For an example as it is stored: the links that prepare stored, or else the quick aligner's.
  TokenLinks of_stored(const Example& example) const;

  // Returns the `links` of the tokens `before` a transform as links of the tokens `after` it.
  TokenLinks carried(const TokenLinks& links, const BothSides<TokenIds>& before,
                     const BothSides<TokenIds>& after) const;

 private:
  const Dataset& data_;
  BothSides<TokenTexts> texts_;
};

}  // namespace attend

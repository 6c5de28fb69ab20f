#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/base/arithmetic.h"
#include "data/vocabulary/vocabularies.h"

// A hint tells the model how to translate a term, inside its source (Dinu et al. 2019):
//
//   Save the <0x01> file <0x02> fichier <0x03> first.
//
// The three marks are byte pieces of control characters, which ordinary text does not hold.
namespace attend {

struct Hint {
  Range term;  // bytes of the source
  std::string translation;
};

class HintMarks {
 public:
  // Nothing unless the sides share a vocabulary, and it has byte pieces.
  static std::optional<HintMarks> of(const Vocabularies& vocabularies);

  // Appends the tokens of `text` to `ids`. The `hints` are in order, and do not overlap. `append`
  // encodes plain text.
  using Append = std::function<void(std::string_view, TokenIds&)>;
  void encode(std::string_view text, std::span<const Hint> hints, const Append& append,
              TokenIds& ids) const;

  // Returns `ids` without marks and translations, and the place in that of each of the `ids`. What
  // was left out gets the place of a token of its term.
  std::pair<TokenIds, std::vector<int32_t>> without_hints(std::span<const TokenId> ids) const;

 private:
  TokenId before_term_, before_translation_, after_translation_;
};

}  // namespace attend

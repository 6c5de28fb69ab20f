#pragma once

#include "data/vocabulary/vocabularies.h"

namespace attend {

// Vocabularies with further pieces, for text that their model has not seen. Old pieces keep their
// ids, and new ones come after them. Only an imported <pad> moves, since it must stay the last.

// `vocabularies`, with a new source piece for each of the `tags` that is not yet one.
Vocabularies with_tags(const Vocabularies& vocabularies, std::span<const std::string> tags);

// Collects the characters that each side of a text has.
class Alphabets {
 public:
  void add(std::string_view text, Side side);

  // `vocabularies`, with a new piece for each collected character that they would encode as <unk>.
  Vocabularies added_to(const Vocabularies& vocabularies) const;

 private:
  static constexpr size_t kCodePoints = 0x110000;
  BothSides<std::vector<bool>> occurs_{std::vector<bool>(kCodePoints),
                                       std::vector<bool>(kCodePoints)};
};

// Whether a side splits text itself, and has no byte pieces to spell a character that it lacks.
bool may_lack_letters(const Vocabularies& vocabularies);

// Whether each side of `extended` splits text as that of `original` does, and has all of its
// pieces.
bool extends(const Vocabularies& extended, const Vocabularies& original);

// For each piece of `extended`, its id in `original`, or nothing if it is new.
std::vector<std::optional<TokenId>> original_ids(const Vocabulary& extended,
                                                 const Vocabulary& original);

}  // namespace attend

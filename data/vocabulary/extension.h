#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/vocabulary/vocabulary.h"

// A vocabulary with further pieces, for text that its model has not seen. The old pieces keep their
// order, and an imported <pad> stays the last.
namespace attend {

// With a piece for each of the `tags` that it lacks.
Vocabulary with_tags(const Vocabulary& vocabulary, std::span<const std::string> tags);

// The characters that each side of a text has.
class Alphabets {
 public:
  void add(std::string_view text, Side side);

  // With a piece for each of those that `vocabulary` would encode as <unk>.
  Vocabulary added_to(const Vocabulary& vocabulary) const;

 private:
  static constexpr size_t kCodePoints = 0x110000;
  BothSides<std::vector<bool>> occurs_{std::vector<bool>(kCodePoints),
                                       std::vector<bool>(kCodePoints)};
};

// Whether it splits text itself, and has no byte pieces to spell a character that it lacks.
bool may_lack_letters(const Vocabulary& vocabulary);

// Whether `extended` splits text as `original` does, and has all of its pieces.
bool extends(const Vocabulary& extended, const Vocabulary& original);

// For each piece of `extended`, its id in `original`, or nothing if it is new.
std::vector<std::optional<TokenId>> original_ids(const Vocabulary& extended,
                                                 const Vocabulary& original);

}  // namespace attend

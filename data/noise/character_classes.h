#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace attend {

// What scanning a sentence for words needs to know of one character.
struct CharacterClass {
  enum class Kind : uint8_t {
    kLetter,  // or an accent or a vowel sign
    kDigit,
    kUnspacedLetter,  // of a script without spaces between words
    kSpace,
    kPunctuation,
    kSymbol,   // such as + or € or an emoji, which changes what a sentence says
    kIgnored,  // such as a soft hyphen or a joiner
  };

  // The character in lower case and in its plainest form, up to the first 0: "ss" for "ß", and
  // "a" for a full-width "A".
  std::array<char32_t, 2> folded{};
  Kind kind = Kind::kIgnored;
  uint8_t letters = 0;  // 1, or 2 for a syllable, or 3 for an ideograph; 0 if it is no letter
  bool is_capital : 1 = false;
  bool ends_sentence : 1 = false;
  bool may_compose : 1 = false;  // NFC may join it to the character before it
};

CharacterClass character_class(char32_t character);

// character_class() for U+0000 to U+FFFF, as a table.
std::span<const CharacterClass> classes_of_first_plane();

}  // namespace attend

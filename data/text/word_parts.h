#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/arithmetic.h"

namespace attend {

// What counts as a word, where words are numbered as in the Pharaoh format.
enum class WordBreaks {
  kSpaces,               // for text that is already split into words
  kSpacesAndCharacters,  // in a script without spaces, such as Chinese, each character is a word
};

// The unit that is aligned: a run of letters and digits, or one other character. The word "l'eau,"
// has four parts.
struct WordPart {
  enum class Kind : uint8_t { kLetters, kUnspacedLetter, kMark };

  Range bytes;
  int32_t word;  // the number of the word that holds this part, from 0
  uint32_t key;  // the hash of its first letters in lower case, which most forms of a word share
  Kind kind;
  bool is_whole_word = true;
};

std::vector<WordPart> word_parts(std::string_view text,
                                 WordBreaks breaks = WordBreaks::kSpacesAndCharacters);

inline std::string_view slice(std::string_view text, Range bytes) {
  return text.substr(bytes.begin, bytes.size());
}

// The index of the first of the `parts` that ends after `byte`, or else parts.size().
int64_t part_at(const std::vector<WordPart>& parts, int64_t byte);

}  // namespace attend

#include "data/text/word_parts.h"

#include <unicode/uchar.h>

#include "core/base/random.h"
#include "core/base/utf8.h"
#include "data/noise/character_classes.h"

namespace attend {

std::vector<WordPart> word_parts(std::string_view text, WordBreaks breaks) {
  using enum WordPart::Kind;
  using Class = CharacterClass::Kind;
  constexpr int kLettersOfKey = 5;
  const std::span<const CharacterClass> table = classes_of_first_plane();
  std::vector<WordPart> parts;
  parts.reserve(text.size() / 4);
  bool follows_space = true;
  int letters = 0;  // of the last part
  for (std::string_view rest = text; !rest.empty();) {
    const int64_t begin = std::ssize(text) - std::ssize(rest);
    char32_t character = static_cast<uint8_t>(rest.front());
    if (character < 0x80) {
      rest.remove_prefix(1);
    } else {
      character = take_character(rest);
    }
    const int64_t end = std::ssize(text) - std::ssize(rest);
    if (character == ' ' || (character >= '\t' && character <= '\r')) {
      follows_space = true;
      continue;
    }
    const CharacterClass found =
        character < table.size() ? table[character] : character_class(character);
    const bool is_unspaced =
        found.kind == Class::kUnspacedLetter && breaks == WordBreaks::kSpacesAndCharacters;
    const WordPart::Kind kind = is_unspaced                            ? kUnspacedLetter
                                : found.kind <= Class::kUnspacedLetter ? kLetters
                                                                       : kMark;
    const bool clings = character >= 0x80 && (found.kind == Class::kIgnored ||
                                              (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0);
    if (follows_space || !(clings || (kind == kLetters && parts.back().kind == kLetters))) {
      const bool begins_word = follows_space || is_unspaced || parts.back().kind == kUnspacedLetter;
      if (!begins_word) parts.back().is_whole_word = false;
      const int32_t word = parts.empty() ? 0 : parts.back().word + (begins_word ? 1 : 0);
      parts.push_back({{begin, end}, word, 0, kind, begins_word});
      letters = 0;
    }
    WordPart& part = parts.back();
    part.bytes.end = end;
    follows_space = false;
    if (found.kind == Class::kIgnored || (found.kind != Class::kDigit && ++letters > kLettersOfKey))
      continue;
    const char32_t folded = character == U'’' ? U'\'' : found.folded[0];
    part.key = static_cast<uint32_t>(mix64(uint64_t{part.key} << 32 | folded));
  }
  return parts;
}

int64_t part_at(const std::vector<WordPart>& parts, int64_t byte) {
  const auto end_of = [](const WordPart& part) { return part.bytes.end; };
  return std::ranges::upper_bound(parts, byte, {}, end_of) - parts.begin();
}

}  // namespace attend

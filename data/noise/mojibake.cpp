#include "data/noise/mojibake.h"

#include <unicode/uchar.h>

#include "core/base/utf8.h"

namespace attend {
namespace {

bool is_among(std::u32string_view characters, char32_t character) {
  return characters.find(character) != std::u32string_view::npos;
}

// Whether it is what Latin-1 or Windows-1252 makes of a byte from 0x80 to 0xBF, which in UTF-8
// continues a character.
bool is_misread_continuation(char32_t character) {
  return (character >= 0x80 && character <= 0xBF) ||
         (character > 0xFF && is_among(U"€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ", character));
}

// Removes what a misread character of UTF-8 has after its `first` byte, if `text` begins so.
bool take_rest_of_misread_character(char32_t first, std::string_view& text) {
  if (first < 0xC2 || first > 0xF4) return false;
  std::string_view rest = text;
  for (int left = first < 0xE0 ? 1 : first < 0xF0 ? 2 : 3; left > 0; --left) {
    if (rest.empty() || !is_misread_continuation(take_character(rest))) return false;
  }
  text = rest;
  return true;
}

// Real text has such sequences too: „groß“, "Úžasný", «été », “AMANHÃ”. These are the ones that it
// lacks: those of Latin letters, of general punctuation and of emoji.
bool is_never_meant(char32_t before, char32_t first, char32_t second) {
  if (first == U'â') return is_among(U"€‚„\u0080\u0082\u0084", second);
  if (first == U'ð') return second == U'Ÿ' || second == 0x9F;
  if (first == U'ï') return second == U'»' || second == U'¿' || second == U'¼';
  if (first == U'Å' && (second == U'²' || second == U'³') && u_isalpha(before) == 0) return false;
  const bool may_end_or_continue_capitals = is_among(U"’‘”“»«›…–—\u00A0\u00AD®™ŠŽ", second);
  return first <= U'Å' && !(u_isupper(before) != 0 && may_end_or_continue_capitals);
}

}  // namespace

bool has_mojibake(std::string_view text) {
  // UTF-8 spells Â to ô with a first byte of 0xC3.
  if (text.find("\uFFFD") != std::string_view::npos) return true;
  for (size_t at = text.find('\xC3'); at != std::string_view::npos;
       at = text.find('\xC3', at + 1)) {
    std::string_view rest = text.substr(at);
    const char32_t first = take_character(rest);
    const std::string_view after_first = rest;
    if (!take_rest_of_misread_character(first, rest)) continue;
    if (is_never_meant(last_character(text.substr(0, at)), first, first_character(after_first)))
      return true;
    // Other scripts give one such sequence after another.
    if (rest.empty()) continue;
    const char32_t next = take_character(rest);
    if (take_rest_of_misread_character(next, rest)) return true;
  }
  return false;
}

}  // namespace attend

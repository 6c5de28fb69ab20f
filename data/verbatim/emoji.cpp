#include <unicode/uchar.h>

#include "core/base/utf8.h"
#include "data/verbatim/scanners.h"

namespace attend::verbatim {

// By Unicode's UTS #51. Signs such as © and ↔, which lie below U+2300, and the digit of a keycap
// count only before the selector that makes them emoji.
size_t end_of_emoji(std::string_view text, size_t at) {
  constexpr char32_t kSelector = 0xFE0F;
  constexpr char32_t kKeycap = 0x20E3;
  if ((text[at] & 0xC0) == 0x80) return at;
  size_t end = at;
  for (std::string_view rest = text.substr(at); !rest.empty(); end = text.size() - rest.size()) {
    const char32_t character = take_character(rest);
    const char32_t next = first_character(rest);
    const auto has = [&](UProperty property) {
      return u_hasBinaryProperty(character, property) != 0;
    };
    const bool is_picture =
        character >= 0x2300 && (has(UCHAR_EXTENDED_PICTOGRAPHIC) || has(UCHAR_EMOJI_PRESENTATION));
    const bool is_selected = (next == kSelector || next == kKeycap) && has(UCHAR_EMOJI);
    const bool modifies =
        end > at && character >= 0x80 && (has(UCHAR_EMOJI_COMPONENT) || character == kSelector - 1);
    if (!is_picture && !is_selected && !modifies) break;
  }
  return end;
}

}  // namespace attend::verbatim

#include "score/unicode.h"

#include <unicode/uchar.h>

#include "core/base/utf8.h"

#include <cstdint>

namespace attend {

std::u32string to_code_points(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const auto byte = static_cast<uint8_t>(text.front());
    characters += take_valid_character(text).value_or(0xdc00 + byte);
  }
  return characters;
}

bool is_space(char32_t character) {
  return u_isUWhiteSpace(character) != 0 || (character >= 0x1c && character <= 0x1f);
}

std::u32string squeeze_spaces(std::u32string_view text) {
  std::u32string result;
  for (const char32_t character : text) {
    if (!is_space(character)) {
      result += character;
    } else if (!result.empty() && result.back() != U' ') {
      result += U' ';
    }
  }
  return result;
}

}  // namespace attend

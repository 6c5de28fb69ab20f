#include "score/unicode.h"

#include <utf8proc.h>

#include <cstdint>

namespace attend {

std::u32string to_code_points(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    int32_t character = 0;
    const int64_t length = utf8proc_iterate(bytes, std::ssize(text), &character);
    characters += static_cast<char32_t>(length > 0 ? character : 0xdc00 + bytes[0]);
    text.remove_prefix(length > 0 ? length : 1);
  }
  return characters;
}

bool is_space(char32_t character) {
  constexpr std::u32string_view kOthers = U"\x85\u00a0\u1680\u2028\u2029\u202f\u205f\u3000";
  return (character >= U'\t' && character <= U'\r') || (character >= 0x1c && character <= U' ') ||
         (character >= 0x2000 && character <= 0x200a) ||
         kOthers.find(character) != std::u32string_view::npos;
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

std::u32string lowered(std::u32string_view text) {
  const auto has_case = [&](size_t at) {
    return at < text.size() && (utf8proc_islower(text[at]) != 0 || utf8proc_isupper(text[at]) != 0);
  };
  std::u32string lower;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == U'İ') {
      lower += U"i\u0307";
    } else if (text[i] == U'Σ' && has_case(i - 1) && !has_case(i + 1)) {
      lower += U'ς';
    } else {
      lower += static_cast<char32_t>(utf8proc_tolower(text[i]));
    }
  }
  return lower;
}

}  // namespace attend

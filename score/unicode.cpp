#include "score/unicode.h"

#include <utf8proc.h>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace attend {
namespace {

// The character in the first `length` bytes, if they are its one proper encoding.
std::optional<char32_t> decode_sequence(std::string_view text, size_t length) {
  constexpr std::array<char32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  if (length < 2 || length > 4 || length > text.size()) return {};
  char32_t character = text[0] & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    character = (character << 6) | (byte & 0x3f);
  }
  const bool surrogate = character >= 0xd800 && character <= 0xdfff;
  if (character < kSmallestOfLength[length] || character > 0x10ffff || surrogate) return {};
  return character;
}

}  // namespace

std::u32string to_code_points(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text.front());
    const size_t length = std::countl_one(lead);
    const std::optional<char32_t> decoded = decode_sequence(text, length);
    characters += decoded.value_or(lead < 0x80 ? lead : 0xdc00 + lead);
    text.remove_prefix(decoded ? length : 1);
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

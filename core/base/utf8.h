#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace attend {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::string_view kAsciiSpace = " \t\n\v\f\r";

bool is_ascii(std::string_view text);

// Overlong forms, surrogates and code points past U+10FFFF are not valid.
bool is_valid_utf8(std::string_view text);

// The longest start of `text` that has at most `bytes` bytes and splits no character.
std::string_view utf8_prefix(std::string_view text, size_t bytes);

// Both remove the first character of `text`, which is not empty, and return it. For a byte that is
// not UTF-8, take_valid_character() returns nothing and take_character() returns U+FFFD.
std::optional<char32_t> take_valid_character(std::string_view& text);
inline char32_t take_character(std::string_view& text) {
  return take_valid_character(text).value_or(U'\uFFFD');
}
// Removes the first character of `text`, which is not empty, and returns its bytes.
inline std::string_view take_character_bytes(std::string_view& text) {
  const std::string_view whole = text;
  take_character(text);
  return whole.substr(0, whole.size() - text.size());
}

template <class Test>
bool any_character(std::string_view text, Test test) {
  while (!text.empty()) {
    if (test(take_character(text))) return true;
  }
  return false;
}

// Both return a space for an empty text.
char32_t first_character(std::string_view text);
char32_t last_character(std::string_view text);

void append_utf8(char32_t character, std::string& text);

// By Unicode's rules for any language, as Python's str.lower. What is not UTF-8 stays as it is.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text, const char* language = "");
// The first letter after each space or hyphen becomes a capital, and all others stay.
std::string title_case(std::string_view text);

// NFC: a letter and its accent become one character. What is not UTF-8 stays as it is.
std::string composed(std::string_view text);

bool has_composed_accents(std::string_view text);  // whether NFD would change the text

std::string_view trimmed(std::string_view text);  // without kAsciiSpace at either end

inline bool is_blank(std::string_view text) {
  return trimmed(text).empty();
}

inline std::string_view first_word(std::string_view text) {
  const std::string_view rest = trimmed(text);
  return rest.substr(0, rest.find_first_of(kAsciiSpace));
}

// Calls `visit` with each run of characters between ASCII white space.
template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  const auto is_gap = [](char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); };
  for (size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && !is_gap(text[end])) ++end;
    if (end > begin) visit(text.substr(begin, end - begin));
  }
}

}  // namespace attend

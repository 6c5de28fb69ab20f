#include "core/base/utf8.h"

#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/base/errors.h"

namespace attend {
namespace {

// What is left after the ASCII at the start, which is passed eight bytes at a time.
std::string_view after_ascii(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  for (uint64_t eight = 0; text.size() >= sizeof eight; text.remove_prefix(sizeof eight)) {
    std::memcpy(&eight, text.data(), sizeof eight);
    const uint64_t high_bits = eight & 0x8080808080808080;
    if (high_bits == 0) continue;
    text.remove_prefix(std::countr_zero(high_bits) / 8);
    return text;
  }
  while (!text.empty() && (text.front() & 0x80) == 0) text.remove_prefix(1);
  return text;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return after_ascii(text).empty();
}

std::optional<char32_t> take_valid_character(std::string_view& text) {
  int32_t bytes = 0;
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): within ICU's macro
  U8_NEXT(text.data(), bytes, std::min<int64_t>(std::ssize(text), U8_MAX_LENGTH), character);
  text.remove_prefix(character < 0 ? 1 : bytes);
  return character < 0 ? std::nullopt : std::optional<char32_t>(character);
}

[[gnu::flatten]] bool is_valid_utf8(std::string_view text) {
  while (!(text = after_ascii(text)).empty()) {
    if (!take_valid_character(text)) return false;
  }
  return true;
}

std::string_view utf8_prefix(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

char32_t first_character(std::string_view text) {
  return text.empty() ? U' ' : take_character(text);
}

char32_t last_character(std::string_view text) {
  return text.empty() ? U' '
                      : first_character(text.substr(utf8_prefix(text, text.size() - 1).size()));
}

void append_utf8(char32_t character, std::string& text) {
  std::array<uint8_t, 4> bytes{};
  int32_t length = 0;
  U8_APPEND_UNSAFE(bytes.data(), length, character);
  text.append(bytes.begin(), bytes.begin() + length);
}

std::string lower_case(std::string_view text) {
  std::string lower;
  icu::StringByteSink sink(&lower);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8ToLower(/*locale=*/"", /*options=*/0, text, sink, /*edits=*/nullptr, status);
  return lower;
}

std::string upper_case(std::string_view text, const char* language) {
  std::string upper;
  icu::StringByteSink sink(&upper);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8ToUpper(language, /*options=*/0, text, sink, /*edits=*/nullptr, status);
  return upper;
}

std::string title_case(std::string_view text) {
  std::string title;
  title.reserve(text.size());
  for (bool is_at_start = true; !text.empty();) {
    if (!is_at_start) {
      is_at_start = text.front() == ' ' || text.front() == '-';
      title += text.front();
      text.remove_prefix(1);
      continue;
    }
    const char32_t character = take_character(text);
    append_utf8(u_totitle(character), title);
    is_at_start = u_isalnum(character) == 0;
  }
  return title;
}

std::string composed(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  std::string result;
  icu::StringByteSink sink(&result);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  if (nfc != nullptr) nfc->normalizeUTF8(/*options=*/0, text, sink, /*edits=*/nullptr, status);
  if (status > U_ZERO_ERROR) throw Error("cannot normalize text: {}", u_errorName(status));
  return result;
}

bool has_composed_accents(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfd = icu::Normalizer2::getNFDInstance(status);
  return nfd != nullptr && nfd->isNormalizedUTF8(text, status) == 0;
}

std::string_view trimmed(std::string_view text) {
  const size_t begin = text.find_first_not_of(kAsciiSpace);
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(kAsciiSpace) + 1 - begin);
}

}  // namespace attend

#include "data/text/utf8.h"

#include <unicode/normalizer2.h>
#include <utf8proc.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "core/base/errors.h"

namespace attend {
namespace {

const uint8_t* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

// What is left after the ASCII at the start, which is passed eight bytes at a time.
std::string_view after_ascii(std::string_view text) {
  for (uint64_t eight = 0; text.size() >= sizeof eight; text.remove_prefix(sizeof eight)) {
    std::memcpy(&eight, text.data(), sizeof eight);
    if ((eight & 0x8080808080808080) != 0) break;
  }
  while (!text.empty() && (text.front() & 0x80) == 0) text.remove_prefix(1);
  return text;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return after_ascii(text).empty();
}

bool is_valid_utf8(std::string_view text) {
  for (text = after_ascii(text); !text.empty();) {
    int32_t character = 0;
    const int64_t length = utf8proc_iterate(unsigned_bytes(text), std::ssize(text), &character);
    if (length < 0) return false;
    text = after_ascii(text.substr(length));
  }
  return true;
}

std::string_view utf8_prefix(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

char32_t take_character(std::string_view& text) {
  int32_t character = 0;
  const int64_t length = utf8proc_iterate(unsigned_bytes(text), std::ssize(text), &character);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? character : U'\uFFFD';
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
  const int64_t length = utf8proc_encode_char(static_cast<int32_t>(character), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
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

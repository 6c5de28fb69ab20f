#include "data/utf8.h"

#include <array>
#include <bit>
#include <cstdint>

namespace attend {
namespace {

bool is_continuation(uint8_t byte) {
  return std::countl_one(byte) == 1;
}

}  // namespace

bool is_valid_utf8(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLowestOfLength{0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    uint32_t code = lead & (0x7F >> length);
    for (int i = 1; i < length; ++i, ++at) {
      if (at == text.size() || !is_continuation(text[at])) return false;
      code = code << 6 | (text[at] & 0x3F);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < kLowestOfLength[length] || code > 0x10FFFF || is_surrogate) return false;
  }
  return true;
}

std::string_view utf8_prefix(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && is_continuation(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

}  // namespace attend

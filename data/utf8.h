#pragma once

#include <cstddef>
#include <string_view>

namespace attend {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Overlong forms, surrogates and code points past U+10FFFF are not valid.
bool is_valid_utf8(std::string_view text);

// The longest start of `text` that has at most `bytes` bytes and splits no character.
std::string_view utf8_prefix(std::string_view text, size_t bytes);

}  // namespace attend

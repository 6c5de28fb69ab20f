#pragma once

#include <string_view>

namespace attend {

// Whether the text was once decoded with the wrong encoding: it has UTF-8 that was read as Latin-1
// or Windows-1252, such as "fÃ¼r" or "donâ€™t", or U+FFFD in the place of a lost character.
bool has_mojibake(std::string_view text);

}  // namespace attend

#pragma once

#include <string>

// sacreBLEU's tokenizers. In each result one space follows each token: "It's 3.5 , no ? ".
namespace attend {

// Splits off ASCII punctuation as WMT's mteval-v13a does, which is the default.
std::u32string tokenize_13a(std::u32string text);

// A token for each Chinese character, and 13a's rules for the rest.
std::u32string tokenize_zh(std::u32string_view text);

// Splits off all of Unicode's punctuation and symbols, as mteval-v14 does.
std::u32string tokenize_intl(std::u32string_view text);

// A token for each character.
std::u32string tokenize_char(std::u32string_view text);

}  // namespace attend

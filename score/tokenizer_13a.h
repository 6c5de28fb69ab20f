#pragma once

#include <string>

namespace attend {

// Splits off ASCII punctuation as WMT's mteval-v13a does, which is sacreBLEU's default. One space
// follows each token: "It's 3.5, no?" gives "It's 3.5 , no ? ".
std::u32string tokenize_13a(std::u32string text);

}  // namespace attend

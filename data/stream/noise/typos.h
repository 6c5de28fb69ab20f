#pragma once

#include <string>
#include <string_view>

#include "core/base/random.h"

namespace attend {

// Returns `word`, which has at least two letters, as someone may type it: with a letter missing,
// doubled, swapped or wrong, with a stray space, without its accents or without its vowels.
std::string mistyped(std::string_view word, Random& random);

}  // namespace attend

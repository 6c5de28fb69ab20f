#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/source_profile.h"

// Captions and headings often lack a closing mark. The capital of the next word may show their end.
namespace attend {

// Returns the words, such as "The", that often begin one of the `sentences` and are otherwise
// written in lower case. Empty if nearly all of the sentences have a closing mark.
WordSet openers_in(std::span<const std::string> sentences);

// The offsets in `line` of the `openers` that stand between two lower-case words, as in "a red ball
// The dog runs", and unlike in "from The Hague" or "Plan A and".
std::vector<int64_t> unmarked_openings(std::string_view line, const WordSet& openers);

}  // namespace attend

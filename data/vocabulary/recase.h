#pragma once

#include <string>

#include "data/vocabulary/vocabulary.h"

namespace attend {

// Two capitals or more, and no other letter.
bool is_in_capitals(std::string_view text);

// Returns a sentence that is ALL IN CAPITALS, Or In Title Case, as the vocabulary would rather have
// it: "THE EU HAS VOTED" becomes "The EU has voted". Each byte keeps its place. Any other sentence
// is returned as it is.
std::string in_usual_case(std::string_view sentence, const Vocabulary& vocabulary);

}  // namespace attend

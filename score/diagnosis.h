#pragma once

#include <span>
#include <string>

#include "score/bleu.h"

// Recognizes text on which BLEU's default tokenizer gives a number that means little.
namespace attend {

// As WMT chooses: zh for Chinese; char for Japanese, Thai and other text that is written without
// spaces; and 13a for the rest.
BleuTokens fitting_tokenizer(std::span<const std::string> lines);

bool is_split_into_subwords(std::span<const std::string> lines);
bool is_tokenized(std::span<const std::string> lines);  // as by Moses

}  // namespace attend

#pragma once

#include <optional>
#include <span>
#include <string>

#include "score/bleu.h"

// Text on which BLEU's default tokenizer gives a number that means little.
namespace attend {

// As WMT chooses: zh for Chinese; char for Japanese, Thai and other text that is written without
// spaces; and 13a for the rest.
BleuTokens fitting_tokenizer(std::span<const std::string> lines);

// If the lines still hold subwords, or are tokenized as by Moses: that, and the cure.
std::optional<std::string> leftover_preprocessing(std::span<const std::string> lines);

}  // namespace attend

#pragma once

#include <memory>

#include "data/pairs/pair_reader.h"
#include "decode/rounds.h"
#include "decode/text_translator.h"

namespace attend {

// Scores each pair's target as a translation of its source, and writes a list_row() for the pair.
// With `by_token`, the log-probability of each target token takes the place of the text.
std::unique_ptr<TextTask> scoring_task(TextTranslator& translator, const ParallelFiles& files,
                                       bool by_token);

}  // namespace attend

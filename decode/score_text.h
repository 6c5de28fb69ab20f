#pragma once

#include <memory>

#include "data/pairs/pair_reader.h"
#include "decode/rounds.h"
#include "decode/text_translator.h"

namespace attend {

// Writes a row for each pair, as in a list, with the scores of its target as a translation. With
// `by_token`, the log-probability of each of its tokens takes the place of the text.
std::unique_ptr<TextTask> scoring_task(TextTranslator& translator, const ParallelFiles& files,
                                       bool by_token);

}  // namespace attend

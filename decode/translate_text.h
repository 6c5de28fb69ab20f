#pragma once

#include <memory>
#include <optional>

#include "data/vocabulary/vocabulary.h"
#include "decode/rounds.h"
#include "decode/segments.h"

namespace attend {

// One row of a list, for the line with that number.
std::string list_row(int64_t line, const Hypothesis& scores, std::string_view text);

// Writes one line for each line of `input`, or its list. A line too long for the model is
// translated in segments, with a warning.
std::unique_ptr<TextTask> translation_task(const Translator& translator,
                                           const Vocabulary& vocabulary, const std::string& input,
                                           const Tagger& tagger, const TextOptions& options);

}  // namespace attend

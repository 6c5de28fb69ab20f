#pragma once

#include <functional>
#include <string_view>

#include "data/text/sentence_reader.h"
#include "data/vocabulary/vocabulary.h"
#include "decode/translator.h"

namespace attend {

// Calls `write` with one line of output for each line of `input`, in order, a few thousand at a
// time. A line too long for the model is translated in pieces, with a warning.
// `joins_subwords` undoes the BPE of a model that was trained on pre-split text.
void translate_text(const Translator& translator, const Vocabulary& vocabulary,
                    SentenceReader& input, bool joins_subwords,
                    const std::function<void(std::string_view)>& write);

}  // namespace attend

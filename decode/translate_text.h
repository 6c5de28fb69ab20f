#pragma once

#include <functional>
#include <string_view>

#include "data/line_reader.h"
#include "data/vocabulary.h"
#include "decode/translator.h"

namespace attend {

// Calls `write` with one line of output for each line of `input`, in order, a few thousand at a
// time. A line too long for the model is translated in pieces, with a warning.
void translate_text(const Translator& translator, const Vocabulary& vocabulary, LineReader& input,
                    const std::function<void(std::string_view)>& write);

}  // namespace attend

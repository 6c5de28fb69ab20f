#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "data/pairs/pair_reader.h"
#include "data/vocabulary/vocabulary.h"
#include "decode/segments.h"
#include "decode/translator.h"

namespace attend {

struct TextOptions {
  bool joins_subwords = false;  // undoes the BPE of a model that was trained on pre-split text
  bool n_best_rows = false;     // a row for each hypothesis: line, score, log-probability, text
  std::optional<SamplingOptions> sampling;
  SplittingOptions splitting;
};

using WriteText = std::function<void(std::string_view)>;

// Writes one line for each line of `input`, or its list, in order: a few thousand at a time, or
// what has come if more would have to be waited for. A line too long for the model is translated in
// segments, with a warning.
void translate_text(const Translator& translator, const Vocabulary& vocabulary,
                    SentenceReader& input, const TextOptions& options, const WriteText& write);

// Writes a row for each pair, as in a list, with the scores of its target as a translation. With
// `by_token`, the log-probability of each of its tokens takes the place of the text.
void score_text(const Translator& translator, const Vocabulary& vocabulary,
                const ParallelFiles& files, bool by_token, const WriteText& write);

}  // namespace attend

#pragma once

#include <memory>
#include <optional>

#include "data/pairs/pair_reader.h"
#include "data/vocabulary/vocabulary.h"
#include "decode/rounds.h"
#include "decode/segments.h"

// Neither task opens its files before it reads, so all ranks can have one.
namespace attend {

struct TextOptions {
  bool joins_subwords = false;  // undoes the BPE of a model that was trained on pre-split text
  bool n_best_rows = false;     // a row for each hypothesis: line, score, log-probability, text
  bool is_interactive = false;  // answers what has come, where more would have to be waited for
  std::optional<SamplingOptions> sampling;
  SplittingOptions splitting;
};

// Writes one line for each line of `input`, or its list. A line too long for the model is
// translated in segments, with a warning.
std::unique_ptr<TextTask> translation_task(const Translator& translator,
                                           const Vocabulary& vocabulary, const std::string& input,
                                           const Tagger& tagger, const TextOptions& options);

// Writes a row for each pair, as in a list, with the scores of its target as a translation. With
// `by_token`, the log-probability of each of its tokens takes the place of the text.
std::unique_ptr<TextTask> scoring_task(const Translator& translator, const Vocabulary& vocabulary,
                                       const ParallelFiles& files, const Tagger& tagger,
                                       bool by_token);

}  // namespace attend

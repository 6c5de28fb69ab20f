#pragma once

#include "data/align/word_aligner.h"
#include "data/prepare/parallel_text.h"

namespace attend {

// Reads the corpora through, and learns from a sample of a million of their pairs.
WordAligner learn_aligner(std::span<ParallelText> corpora, WordBreaks breaks, int64_t threads);

struct AlignOptions {
  ParallelFiles text;
  std::vector<ParallelFiles> training;  // further text to learn from
  std::string output = "-";
  WordBreaks breaks = WordBreaks::kSpacesAndCharacters;
  std::optional<int64_t> threads;  // by default, one for each core that this process may use
};

// `attend align`: writes a line in the Pharaoh format for each pair of the text.
void align_text(const AlignOptions& options);

}  // namespace attend

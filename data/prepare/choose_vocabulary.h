#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "data/prepare/parallel_text.h"
#include "data/vocabulary/learn_segmenter.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

struct VocabularyOptions {
  // A SentencePiece model, a dictionary, or a folder with a vocabulary. Without it, one is learned.
  std::optional<std::filesystem::path> ready;
  std::optional<int64_t> size;
  bool are_separate = false;                          // each side gets its own
  std::optional<std::filesystem::path> ready_target;  // with that, if it is another than `ready`
  std::optional<int64_t> target_size;                 // likewise
  bool is_pre_split = false;                          // the text's words are the tokens
  LearningOptions learning;
};

// Reads the corpora through, to learn from them or to find the letters that a ready vocabulary
// lacks. The result has no new tags.
Vocabularies choose_vocabulary(const VocabularyOptions& options, std::span<ParallelText> corpora);

}  // namespace attend

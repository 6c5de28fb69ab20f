#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "data/prepare/parallel_text.h"
#include "data/vocabulary/learn_segmenter.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

struct VocabularyOptions {
  // An existing vocabulary: a SentencePiece model, a dictionary, or a folder with a vocabulary. If
  // this is unset, a vocabulary is learned from the text.
  std::optional<std::filesystem::path> ready;
  std::optional<int64_t> size;                        // the pieces to learn; unset suits the text
  bool are_separate = false;                          // each side gets a vocabulary of its own
  std::optional<std::filesystem::path> ready_target;  // replaces `ready` for the target side
  std::optional<int64_t> target_size;                 // replaces `size` for a separate target side
  bool is_pre_split = false;                          // the text's words are the tokens
  LearningOptions learning;
};

// Reads the corpora through, to learn from them or to find the letters that a ready vocabulary
// lacks. The result has no new tags.
Vocabularies choose_vocabulary(const VocabularyOptions& options, std::span<ParallelText> corpora);

}  // namespace attend

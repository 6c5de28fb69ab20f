#pragma once

#include <filesystem>
#include <vector>

#include "data/prepare/corpus_writer.h"
#include "data/text/pair_reader.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {

// A validation set keeps every pair, so that scores are those of the whole set.
class ValidationText {
 public:
  explicit ValidationText(const ParallelFiles& files);

  std::vector<TokenPair> encode(const Vocabulary& vocabulary) const;
  // Writes `ids`, which encode() gave, and the raw text.
  ValidationRecord write(const std::vector<TokenPair>& ids, CorpusWriter writer,
                         const std::filesystem::path& folder) const;

 private:
  std::string files_;
  std::vector<TextPair> pairs_;
};

}  // namespace attend

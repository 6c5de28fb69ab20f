#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/pairs/pair_reader.h"
#include "data/prepare/corpus_writer.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {

// A validation or test set. It keeps every pair, so that scores are those of the whole set.
class EvaluationText {
 public:
  enum class Kind { kValidation, kTest };

  EvaluationText(Kind kind, const ParallelFiles& files);
  EvaluationText(Kind kind, std::vector<TextPair> held_out);

  void encode(const Vocabulary& vocabulary);

  Kind kind() const { return kind_; }
  const char* noun() const { return kind_ == Kind::kTest ? "test" : "validation"; }
  const std::string& origin() const { return origin_; }
  const std::vector<TokenPair>& ids() const { return ids_; }  // after encode()
  int64_t line_of(size_t pair) const { return lines_[pair]; }

  // Writes its raw text and its shards into `folder`.
  EvaluationRecord write(const std::filesystem::path& folder, int64_t vocabulary_size,
                         int64_t shard_tokens) const;

 private:
  Kind kind_;
  std::string origin_;
  std::vector<TextPair> pairs_;
  std::vector<int64_t> lines_;  // [pairs]
  std::vector<TokenPair> ids_;  // [pairs]
};

}  // namespace attend

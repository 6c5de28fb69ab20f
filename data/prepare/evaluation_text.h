#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "data/noise/noise_rules.h"
#include "data/prepare/corpus_writer.h"
#include "data/prepare/labelled_files.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// A validation or test set. It keeps every pair that can be read, so that scores are those of the
// whole set.
class EvaluationText {
 public:
  enum class Kind { kValidation, kTest };

  EvaluationText(Kind kind, const LabelledFiles& text);
  EvaluationText(Kind kind, const std::string& name, const std::vector<TaggedPair>& held_out);

  void encode(const Vocabularies& vocabularies);
  // Gives `tag`, which may be empty, to each source that has no tag. Returns the number of such
  // sources.
  int64_t tag_the_untagged(const std::string& tag, const Vocabularies& vocabularies);

  Kind kind() const { return kind_; }
  const char* noun() const { return kind_ == Kind::kTest ? "test" : "validation"; }
  const std::string& origin() const { return origin_; }
  // The pairs' tokens, once encode() has run. A tag from --tag is not among them.
  const std::vector<TokenPair>& ids() const { return ids_; }
  // A pair's text without the tag that it may begin with, and its folded_hash().
  SentencePair text(size_t pair, const Vocabularies& vocabularies) const;
  const std::vector<BothSides<uint64_t>>& hashes() const { return hashes_; }
  int64_t line_of(size_t pair) const { return lines_[pair]; }

  // Writes the set's raw text and shards into `folder`, both with the tags. `number` counts the
  // sets of this kind from 1, and names a set that was given no name: "valid", "valid2".
  EvaluationRecord write(const std::filesystem::path& folder, size_t number,
                         const Vocabularies& vocabularies, int64_t shard_tokens) const;

 private:
  Kind kind_;
  std::string name_;
  std::string origin_;
  std::map<Flaw, LineExamples> unreadable_rows_;
  std::vector<TextPair> pairs_;
  std::vector<std::string> tags_;            // [pairs]
  std::vector<int64_t> lines_;               // [pairs]
  std::vector<TokenPair> ids_;               // [pairs]
  std::vector<BothSides<uint64_t>> hashes_;  // [pairs]
};

}  // namespace attend

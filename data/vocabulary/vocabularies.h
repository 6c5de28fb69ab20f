#pragma once

#include <filesystem>
#include <unordered_set>

#include "core/source_tags.h"
#include "core/token_space.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {

// The source's and the target's Vocabulary. Cheap to copy, and safe to use from several threads.
class Vocabularies {
 public:
  // With kShared, both sides have the same pieces and ids, so that one embedding table can serve
  // both. Their segmenters may still differ, as those of OPUS-MT do.
  enum class Tables { kShared, kSeparate };
  Vocabularies(Vocabulary source, Vocabulary target, Tables tables);
  explicit Vocabularies(const Vocabulary& joint) : Vocabularies(joint, joint, Tables::kShared) {}

  // From the files that save() wrote into `folder`, which is prepared data or a model.
  static Vocabularies load(const std::filesystem::path& folder);
  // Writes and syncs its files, and returns their names.
  std::vector<std::string> save(const std::filesystem::path& folder) const;

  const Vocabulary& source() const { return sides_.source; }
  const Vocabulary& target() const { return sides_.target; }
  const Vocabulary& operator[](Side side) const { return sides_[side]; }
  BothSides<int64_t> sizes() const { return {source().size(), target().size()}; }
  std::string describe_sizes() const;  // "8000", or "8000 source and 6000 target"
  Tables tables() const { return tables_; }
  bool are_separate() const { return tables_ == Tables::kSeparate; }
  // Whether the sides share their table, and split any text into the same pieces.
  bool is_joint() const { return is_joint_; }

  // A hash of all that decides the ids of a text.
  const std::string& fingerprint() const { return fingerprint_; }

  // The sizes and special ids for a model. Throws an InputError if model.pad_token,
  // model.start_token or model.target_pieces does not fit the target's vocabulary.
  TokenSpace token_space(const ModelConfig& model) const;

  // Whether a source id is a tag: a piece such as ">>deu<<" or "<BT>" that no segmenter has, or a
  // language token.
  bool is_tag(TokenId id) const { return tags_.contains(id); }
  bool has_tags() const { return !tags_.empty(); }
  // The tags to assume for a model that has no record of its tags: the source's pieces that name a
  // language. If there are two or more, each source needs a tag.
  SourceTags language_tags() const;

  // As Vocabulary::encode(), but a tag at the start of a source is one token.
  TokenIds encode(std::string_view text, Side side) const;

 private:
  void find_tags();

  BothSides<Vocabulary> sides_;
  Tables tables_;
  bool is_joint_;
  std::string fingerprint_;
  std::unordered_set<TokenId> tags_;
};

}  // namespace attend

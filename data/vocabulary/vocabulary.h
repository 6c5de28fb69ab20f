#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/packed_batch.h"
#include "core/side.h"
#include "core/source_tags.h"
#include "data/vocabulary/segmenter.h"

namespace attend {

inline constexpr int64_t kPiecesByDefault = 37'000;  // the paper's, for English-German
inline constexpr int64_t kLargestVocabulary = 1'000'000;

// An imported vocabulary ends in this piece, which no text produces.
inline constexpr std::string_view kPadPiece = "<pad>";

struct SpecialIds {
  TokenId end;      // </s>
  TokenId unknown;  // for a piece that the table lacks
};

// A table of pieces, explicit special ids, and an optional segmenter for each side. Cheap to copy,
// and safe to use from several threads.
class Vocabulary {
 public:
  using Segmenters = BothSides<std::optional<Segmenter>>;

  // A piece's id is its place in `pieces`. A side without a segmenter is split at white space.
  // With a `target_size`, a target has only the first so many pieces, and the rest are the
  // source's. `added_tokens` are pieces that are cut out of a text before it is split, as
  // transformers does with the tokens of add_tokens().
  Vocabulary(std::vector<std::string> pieces, SpecialIds special, Segmenters segmenters,
             std::optional<int64_t> target_size = {}, std::vector<std::string> added_tokens = {});
  // One model for both sides, with its own ids. If it has no </s>, one is added at the end.
  explicit Vocabulary(const Segmenter& joint);

  // From the files that save() wrote into `folder`, which is prepared data or a model.
  static Vocabulary load(const std::filesystem::path& folder);
  // Writes and syncs its files, and returns their names.
  std::vector<std::string> save(const std::filesystem::path& folder) const;

  Vocabulary without_segmenters() const;  // for text that has been through them

  int64_t size() const;
  std::optional<int64_t> target_size() const;
  TokenId end_id() const;  // </s>
  TokenId unknown_id() const;
  const std::string& piece(TokenId id) const;
  const std::vector<std::string>& pieces() const;
  bool has_piece(std::string_view piece, Side side = Side::kSource) const;
  const std::vector<std::string>& added_tokens() const;
  const Segmenters& segmenters() const;
  bool ends_in_pad() const;
  // A piece such as ">>deu<<" or "<BT>" that no segmenter has. A source may begin with one.
  bool is_tag(TokenId id) const;
  bool has_tags() const;
  // What is to be assumed of a model that has no record of its tags. With a choice of languages it
  // needs one.
  SourceTags language_tags() const;
  bool is_pre_split() const;                  // the target side has no segmenter
  bool is_joint() const;                      // both sides are split in the same way
  bool encodes_words_alone(Side side) const;  // see Segmenter::splits_words_alone
  // A hash of the pieces, special ids and segmenters: where it is equal, so are the ids of a text.
  const std::string& fingerprint() const;

  Sentence encode(std::string_view text, Side side) const;  // without </s>
  // Target text: valid UTF-8, without a tab, a line break or another control character.
  std::string decode(std::span<const TokenId> ids) const;

 private:
  struct Table;

  std::shared_ptr<const Table> table_;
};

}  // namespace attend

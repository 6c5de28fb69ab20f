#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/packed_batch.h"
#include "data/vocabulary/segmenter.h"

namespace attend {

inline constexpr int64_t kPapersPieces = 37'000;  // for WMT14 English-German
inline constexpr int64_t kLargestVocabulary = 1'000'000;

// A vocabulary from transformers ends in this piece, which no text produces.
inline constexpr std::string_view kPadPiece = "<pad>";

struct SpecialIds {
  TokenId end;      // </s>
  TokenId unknown;  // for a piece that the table lacks

  bool operator==(const SpecialIds&) const = default;
};

// The tokens of one side of a translation: a table of pieces, and the way to split text into them.
// Cheap to copy, and safe to use from several threads.
class Vocabulary {
 public:
  struct Parts {
    std::vector<std::string> pieces;  // a piece's id is its place here
    SpecialIds special;
    // Without a segmenter the text is "pre-split": its words, between white space, are the pieces.
    std::optional<Segmenter> segmenter;
    // Pieces that are cut out of a text before it is split, as transformers does with the tokens of
    // add_tokens().
    std::vector<std::string> added_tokens;
    // Pieces such as M2M-100's "__de__", one of which begins each text of this side. encode() gives
    // such a piece one token, and decode() leaves that token out.
    std::vector<std::string> language_tokens;
    // Characters that become other text before a text is split, as OPUS-MT's ’ becomes '.
    std::map<std::string, std::string, std::less<>> replacements;
  };
  explicit Vocabulary(Parts parts);
  // With the segmenter's own pieces and ids. If it has no </s>, one is added at the end.
  explicit Vocabulary(const Segmenter& segmenter);

  const Parts& parts() const;
  const std::vector<std::string>& pieces() const { return parts().pieces; }
  const std::optional<Segmenter>& segmenter() const { return parts().segmenter; }
  int64_t size() const { return std::ssize(pieces()); }
  TokenId end_id() const { return parts().special.end; }
  TokenId unknown_id() const { return parts().special.unknown; }
  const std::string& piece(TokenId id) const { return pieces().at(id); }
  bool ends_in_pad() const { return pieces().back() == kPadPiece; }
  bool is_pre_split() const { return !segmenter(); }

  // Neither function finds </s> or a final <pad>, which no text produces. id_of() returns the id of
  // <unk> for a piece that it does not find.
  TokenId id_of(std::string_view piece) const;
  bool has_piece(std::string_view piece) const;

  bool is_language_token(TokenId id) const;
  // Returns the first of `ids`, as a list of one, if that is a language token. Otherwise empty.
  TokenIds language_of(std::span<const TokenId> ids) const {
    return !ids.empty() && is_language_token(ids.front()) ? TokenIds{ids.front()} : TokenIds();
  }

  // The pieces that look like an opening tag but have no closing one, such as <s> or an added
  // <formal>. They are signals to the model or from it, and not markup.
  std::vector<std::string> control_tokens() const;

  // Whether the ids of a text are those of its words, each encoded by itself.
  bool encodes_words_alone() const;

  TokenIds encode(std::string_view text) const;  // without </s>
  // Returns valid UTF-8, without a tab, a line break or another control character.
  std::string decode(std::span<const TokenId> ids) const;

 private:
  struct Table;
  std::shared_ptr<const Table> table_;
};

}  // namespace attend

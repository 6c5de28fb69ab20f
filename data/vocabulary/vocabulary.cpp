#include "data/vocabulary/vocabulary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

Vocabulary::Parts parts_of(const Segmenter& segmenter) {
  Vocabulary::Parts parts{
      segmenter.pieces(), {segmenter.end_id(), segmenter.unknown_id()}, segmenter};
  if (parts.special.end < 0) {
    parts.special.end = static_cast<TokenId>(parts.pieces.size());
    parts.pieces.emplace_back("</s>");
  }
  return parts;
}

}  // namespace

struct Vocabulary::Table : Parts {
  std::unordered_map<std::string_view, TokenId> ids;  // those that a text may produce
  std::vector<TokenId> ids_by_segmenter_id;
  std::unordered_set<TokenId> language_ids;
  bool encodes_words_alone = true;
  bool decodes_to_nfc = false;
  std::vector<std::string> pieces_to_join;  // by id
  std::deque<std::string> aliases;          // which `ids` views

  explicit Table(Parts parts) : Parts(std::move(parts)), pieces_to_join(pieces) {
    for (TokenId id = 0; id < std::ssize(pieces); ++id) {
      const bool is_pad = pieces[id] == kPadPiece && id + 1 == std::ssize(pieces);
      if (id != special.end && !is_pad) ids.emplace(pieces[id], id);
    }
    for (const std::string& token : language_tokens) language_ids.insert(id_of(token));
    if (!segmenter) {
      add_nfc_aliases();
      return;
    }
    encodes_words_alone =
        added_tokens.empty() && language_tokens.empty() && segmenter->splits_words_alone();
    decodes_to_nfc = segmenter->composes_accents();
    for (const std::string& piece : segmenter->pieces())
      ids_by_segmenter_id.push_back(id_of(piece));
    // A segmenter writes a piece that it does not know, such as one of the other side's, as it is.
    std::ranges::transform(pieces, pieces_to_join.begin(), with_spaces_for_word_marks);
    for (const TokenId id : ids_by_segmenter_id) pieces_to_join[id] = pieces[id];
    for (const std::string& token : added_tokens) pieces_to_join[id_of(token)] = ' ' + token;
  }

  // A word is looked up as it is and then in NFC, so a table's words must be found by their NFC.
  void add_nfc_aliases() {
    for (TokenId id = 0; id < std::ssize(pieces); ++id) {
      if (is_ascii(pieces[id])) continue;
      std::string alias = composed(pieces[id]);
      if (alias != pieces[id]) ids.emplace(aliases.emplace_back(std::move(alias)), id);
    }
  }

  std::string with_replacements(std::string_view text) const {
    std::string replaced;
    while (!text.empty()) {
      const std::string_view character = take_character_bytes(text);
      const auto found = replacements.find(character);
      replaced += found == replacements.end() ? character : found->second;
    }
    return replaced;
  }

  TokenId id_of(std::string_view piece) const {
    const auto found = ids.find(piece);
    return found == ids.end() ? special.unknown : found->second;
  }

  // What one side's segmenter does not know may be in the table all the same, from the other side.
  void append_split(std::string_view text, const Segmenter& splitter, TokenIds& sentence) const {
    const size_t start = sentence.size();
    for (const int id : splitter.split(text)) sentence.push_back(ids_by_segmenter_id[id]);
    if (std::find(sentence.begin() + start, sentence.end(), special.unknown) == sentence.end()) {
      return;
    }
    sentence.resize(start);
    for (const std::string& piece : splitter.split_into_text(text)) {
      sentence.push_back(id_of(piece));
    }
  }

  // The longest of the added tokens that `text` begins with, or else nothing.
  std::string_view added_token_at_start_of(std::string_view text) const {
    std::string_view longest;
    for (const std::string& token : added_tokens) {
      if (token.size() > longest.size() && text.starts_with(token)) longest = token;
    }
    return longest;
  }

  void append_text(std::string_view text, const Segmenter& splitter, TokenIds& sentence) const {
    for (size_t at = 0; !added_tokens.empty() && at < text.size();) {
      const std::string_view token = added_token_at_start_of(text.substr(at));
      if (token.empty()) {
        ++at;
        continue;
      }
      append_split(text.substr(0, at), splitter, sentence);
      sentence.push_back(id_of(token));
      text.remove_prefix(std::exchange(at, 0) + token.size());
    }
    append_split(text, splitter, sentence);
  }
};

Vocabulary::Vocabulary(Parts parts) : table_(std::make_shared<Table>(std::move(parts))) {}

Vocabulary::Vocabulary(const Segmenter& segmenter) : Vocabulary(parts_of(segmenter)) {}

const Vocabulary::Parts& Vocabulary::parts() const {
  return *table_;
}

TokenId Vocabulary::id_of(std::string_view piece) const {
  return table_->id_of(piece);
}

bool Vocabulary::has_piece(std::string_view piece) const {
  return table_->ids.contains(piece);
}

bool Vocabulary::is_language_token(TokenId id) const {
  return table_->language_ids.contains(id);
}

std::vector<std::string> Vocabulary::control_tokens() const {
  std::vector<std::string> tokens;
  for (const std::string& piece : pieces()) {
    if (piece.starts_with('<') && piece.ends_with('>') && !piece.starts_with("</") &&
        !piece.starts_with("<0x") && !has_piece("</" + piece.substr(1))) {
      tokens.push_back(piece);
    }
  }
  return tokens;
}

bool Vocabulary::encodes_words_alone() const {
  return table_->encodes_words_alone;
}

TokenIds Vocabulary::encode(std::string_view text) const {
  TokenIds ids;
  if (const auto& splitter = segmenter()) {
    if (const std::string_view word = first_word(text);
        !parts().language_tokens.empty() && is_language_token(id_of(word))) {
      ids.push_back(id_of(word));
      text.remove_prefix(word.end() - text.begin());
    }
    table_->append_text(parts().replacements.empty() ? text : table_->with_replacements(text),
                        *splitter, ids);
  } else {
    for_each_word(text, [&](std::string_view word) {
      const TokenId id = id_of(word);
      ids.push_back(id != unknown_id() ? id : id_of(composed(word)));
    });
  }
  return ids;
}

std::string Vocabulary::decode(std::span<const TokenId> ids) const {
  std::vector<std::string_view> pieces;
  for (const TokenId id : ids) {
    if (id != end_id() && !is_language_token(id))
      pieces.emplace_back(table_->pieces_to_join.at(id));
  }
  const auto& segmenter = table_->segmenter;
  std::string text = segmenter ? segmenter->join(pieces) : fmt::to_string(fmt::join(pieces, " "));
  text = as_printable_line(text);  // byte pieces can spell anything
  return std::string(trimmed(table_->decodes_to_nfc ? composed(text) : text));
}

}  // namespace attend

#include "data/vocabulary/extension.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

using Pieces = std::set<std::string>;

using Segmenters = BothSides<std::optional<Segmenter>>;

Vocabularies with_pieces(const Vocabularies& old, BothSides<std::vector<std::string>> added,
                         const Segmenters& segmenters) {
  if (!old.are_separate()) {
    for (const std::string& piece : added.source) {
      if (std::ranges::count(added.target, piece) == 0) added.target.push_back(piece);
    }
    added.source = added.target;
  }
  const auto extended = [&](Side side) {
    Vocabulary::Parts parts = old[side].parts();
    parts.pieces.insert(parts.pieces.end() - (old[side].ends_in_pad() ? 1 : 0), added[side].begin(),
                        added[side].end());
    parts.segmenter = segmenters[side];
    return Vocabulary(std::move(parts));
  };
  return {extended(Side::kSource), extended(Side::kTarget), old.tables()};
}

// Of `text`, which the segmenter has normalized: itself if that is a piece, or else its characters.
std::vector<std::string> pieces_to_spell(const std::string& text, const Segmenter& segmenter) {
  if (segmenter.has_piece(text)) return {text};
  std::vector<std::string> characters;
  for (std::string_view rest = text; !rest.empty();) {
    append_utf8(take_character(rest), characters.emplace_back());
  }
  return characters;
}

}  // namespace

Vocabularies with_tags(const Vocabularies& vocabularies, std::span<const std::string> tags) {
  std::vector<std::string> lacking;
  for (const std::string& tag : tags) {
    if (!vocabularies.source().has_piece(tag) && std::ranges::count(lacking, tag) == 0)
      lacking.push_back(tag);
  }
  if (lacking.empty()) return vocabularies;
  return with_pieces(vocabularies, {.source = lacking},
                     {vocabularies.source().segmenter(), vocabularies.target().segmenter()});
}

void Alphabets::add(std::string_view text, Side side) {
  const std::string normal = composed(text);
  for (std::string_view rest = normal; !rest.empty();) occurs_[side][take_character(rest)] = true;
}

Vocabularies Alphabets::added_to(const Vocabularies& vocabularies) const {
  BothSides<Pieces> for_table;
  BothSides<Pieces> for_segmenter;
  Segmenters segmenters{vocabularies.source().segmenter(), vocabularies.target().segmenter()};
  for (const Side side : kSides) {
    const std::optional<Segmenter>& segmenter = segmenters[side];
    for (char32_t character = 0; segmenter && character < kCodePoints; ++character) {
      if (!occurs_[side][character] || is_control(character)) continue;
      std::string text;
      append_utf8(character, text);
      if (std::ranges::count(vocabularies.encode(text, side), vocabularies[side].unknown_id()) == 0)
        continue;
      for (const std::string& part : segmenter->split_into_text(text)) {
        for (const std::string& piece : pieces_to_spell(part, *segmenter)) {
          if (!vocabularies[side].has_piece(piece)) for_table[side].insert(piece);
          if (!segmenter->has_piece(piece)) for_segmenter[side].insert(piece);
        }
      }
    }
  }
  if (vocabularies.is_joint()) {
    for_segmenter.source.merge(for_segmenter.target);
    for_segmenter.target = for_segmenter.source;
  }
  for (const Side side : kSides) {
    std::optional<Segmenter>& segmenter = segmenters[side];
    if (segmenter) segmenter = segmenter->with_characters(for_segmenter[side]);
  }
  BothSides<std::vector<std::string>> added;
  for (const Side side : kSides) added[side].assign(for_table[side].begin(), for_table[side].end());
  return with_pieces(vocabularies, added, segmenters);
}

bool may_lack_letters(const Vocabularies& vocabularies) {
  return std::ranges::any_of(kSides, [&](Side side) {
    const std::optional<Segmenter>& segmenter = vocabularies[side].segmenter();
    return segmenter && !segmenter->is_byte("<0x41>");
  });
}

bool extends(const Vocabularies& extended, const Vocabularies& original) {
  const auto extends_side = [&](Side side) {
    const std::optional<Segmenter>& ours = extended[side].segmenter();
    const std::optional<Segmenter>& theirs = original[side].segmenter();
    const std::vector<std::optional<TokenId>> ids = original_ids(extended[side], original[side]);
    std::set<std::optional<TokenId>> found(ids.begin(), ids.end());
    found.erase(std::nullopt);
    return (ours && theirs ? ours->model().starts_with(theirs->model()) : !ours && !theirs) &&
           std::ssize(found) == original[side].size() &&
           extended[side].end_id() == original[side].end_id() &&
           extended[side].ends_in_pad() == original[side].ends_in_pad();
  };
  return extended.tables() == original.tables() && std::ranges::all_of(kSides, extends_side);
}

std::vector<std::optional<TokenId>> original_ids(const Vocabulary& extended,
                                                 const Vocabulary& original) {
  std::unordered_map<std::string_view, TokenId> id_of;
  for (TokenId id = 0; id < original.size(); ++id) id_of[original.piece(id)] = id;
  std::vector<std::optional<TokenId>> ids(extended.size());
  for (TokenId id = 0; id < extended.size(); ++id) {
    const std::string& piece = extended.piece(id);
    if (id < original.size() && piece == original.piece(id)) {  // a table may hold a piece twice
      ids[id] = id;
    } else if (const auto found = id_of.find(piece); found != id_of.end()) {
      ids[id] = found->second;
    }
  }
  return ids;
}

}  // namespace attend

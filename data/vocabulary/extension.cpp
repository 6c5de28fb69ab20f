#include "data/vocabulary/extension.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

using Pieces = std::set<std::string>;

// The target's new pieces go at the end of the target's part of the table, also those that the
// source's part had.
Vocabulary with_pieces(const Vocabulary& vocabulary, std::span<const std::string> of_source,
                       const Pieces& of_target, Vocabulary::Segmenters segmenters) {
  const std::vector<std::string>& old = vocabulary.pieces();
  const auto past_last = old.end() - (vocabulary.ends_in_pad() ? 1 : 0);
  const std::optional<int64_t> target_size = vocabulary.target_size();
  const auto past_target = target_size ? old.begin() + *target_size : past_last;

  std::vector<std::string> pieces(old.begin(), past_target);
  pieces.insert(pieces.end(), of_target.begin(), of_target.end());
  const auto is_not_targets = [&](const std::string& piece) { return !of_target.contains(piece); };
  std::copy_if(past_target, past_last, std::back_inserter(pieces), is_not_targets);
  std::ranges::copy_if(of_source, std::back_inserter(pieces), is_not_targets);
  pieces.insert(pieces.end(), past_last, old.end());
  return {std::move(pieces),
          {vocabulary.end_id(), vocabulary.unknown_id()},
          std::move(segmenters),
          target_size ? std::optional(*target_size + std::ssize(of_target)) : std::nullopt,
          vocabulary.added_tokens()};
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

Vocabulary with_tags(const Vocabulary& vocabulary, std::span<const std::string> tags) {
  std::vector<std::string> lacking;
  for (const std::string& tag : tags) {
    if (!vocabulary.has_piece(tag) && std::ranges::count(lacking, tag) == 0) lacking.push_back(tag);
  }
  return lacking.empty() ? vocabulary
                         : with_pieces(vocabulary, lacking, {}, vocabulary.segmenters());
}

void Alphabets::add(std::string_view text, Side side) {
  const std::string normal = composed(text);
  for (std::string_view rest = normal; !rest.empty();) occurs_[side][take_character(rest)] = true;
}

Vocabulary Alphabets::added_to(const Vocabulary& vocabulary) const {
  BothSides<Pieces> for_table;
  BothSides<Pieces> for_segmenter;
  Vocabulary::Segmenters segmenters = vocabulary.segmenters();
  for (const Side side : kSides) {
    const std::optional<Segmenter>& segmenter = segmenters[side];
    for (char32_t character = 0; segmenter && character < kCodePoints; ++character) {
      if (!occurs_[side][character] || is_control(character)) continue;
      std::string text;
      append_utf8(character, text);
      if (std::ranges::count(vocabulary.encode(text, side), vocabulary.unknown_id()) == 0) continue;
      for (const std::string& part : segmenter->split_into_text(text)) {
        for (const std::string& piece : pieces_to_spell(part, *segmenter)) {
          if (!vocabulary.has_piece(piece, side)) for_table[side].insert(piece);
          if (!segmenter->has_piece(piece)) for_segmenter[side].insert(piece);
        }
      }
    }
  }
  if (vocabulary.is_joint()) {
    for_segmenter.source.merge(for_segmenter.target);
    for_segmenter.target = for_segmenter.source;
  }
  for (const Side side : kSides) {
    std::optional<Segmenter>& segmenter = segmenters[side];
    if (segmenter) segmenter = segmenter->with_characters(for_segmenter[side]);
  }
  return with_pieces(vocabulary, std::vector(for_table.source.begin(), for_table.source.end()),
                     for_table.target, std::move(segmenters));
}

bool may_lack_letters(const Vocabulary& vocabulary) {
  return std::ranges::any_of(kSides, [&](Side side) {
    const std::optional<Segmenter>& segmenter = vocabulary.segmenters()[side];
    return segmenter && !segmenter->is_byte("<0x41>");
  });
}

bool extends(const Vocabulary& extended, const Vocabulary& original) {
  const auto splits_alike = [&](Side side) {
    const std::optional<Segmenter>& ours = extended.segmenters()[side];
    const std::optional<Segmenter>& theirs = original.segmenters()[side];
    return ours && theirs ? ours->model().starts_with(theirs->model()) : !ours && !theirs;
  };
  const std::vector<std::optional<TokenId>> ids = original_ids(extended, original);
  std::set<std::optional<TokenId>> found(ids.begin(), ids.end());
  found.erase(std::nullopt);
  return std::ranges::all_of(kSides, splits_alike) && std::ssize(found) == original.size() &&
         extended.end_id() == original.end_id() &&
         extended.ends_in_pad() == original.ends_in_pad() &&
         extended.target_size().has_value() == original.target_size().has_value();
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

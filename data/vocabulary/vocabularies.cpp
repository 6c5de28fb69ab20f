#include "data/vocabulary/vocabularies.h"

#include <algorithm>
#include <tuple>

#include "core/base/errors.h"
#include "core/base/hash.h"

namespace attend {
namespace {

std::string_view model_of(const Vocabulary& vocabulary) {
  const std::optional<Segmenter>& segmenter = vocabulary.segmenter();
  return segmenter ? segmenter->model() : std::string_view();
}

bool split_alike(const Vocabulary& one, const Vocabulary& other) {
  const auto rules_of = [](const Vocabulary::Parts& parts) {
    return std::tie(parts.added_tokens, parts.language_tokens, parts.replacements);
  };
  return model_of(one) == model_of(other) && rules_of(one.parts()) == rules_of(other.parts());
}

// Stored data and models are matched by this, so it may never change for what they can hold.
std::string fingerprint_of(const Vocabularies& both) {
  Hasher hasher;
  const auto add = [&](std::string_view text) {
    hasher.add(fmt::format("{}:", text.size()));
    hasher.add(text);
  };
  const auto add_table = [&](const Vocabulary& side) {
    add(fmt::format("{} {} {}", side.size(), side.end_id(), side.unknown_id()));
    for (const std::string& piece : side.pieces()) add(piece);
  };
  const Vocabulary::Parts& source = both.source().parts();
  const Vocabulary::Parts& target = both.target().parts();
  add_table(both.source());
  for (const Side side : kSides) add(model_of(both[side]));
  if (both.are_separate()) add(fmt::to_string(target.pieces.size()));
  for (const std::string& token : source.added_tokens) add(token);
  if (target.special != source.special ||
      std::ranges::mismatch(target.pieces, source.pieces).in1 != target.pieces.end()) {
    add_table(both.target());
  }
  for (const Side side : kSides) {
    for (const std::string& token : both[side].parts().language_tokens) add(name_of(side) + token);
    for (const auto& [from, to] : both[side].parts().replacements) add(name_of(side) + from + to);
  }
  return hasher.hex();
}

}  // namespace

Vocabularies::Vocabularies(Vocabulary source, Vocabulary target, Tables tables)
    : sides_{std::move(source), std::move(target)},
      tables_(tables),
      is_joint_(tables == Tables::kShared && split_alike(sides_.source, sides_.target)),
      fingerprint_(fingerprint_of(*this)) {
  find_tags();
}

// Pre-split text may well have words such as "<b>", so there only ">>x<<" is a tag. Among added
// tokens too, where "<NAME>" is a placeholder.
void Vocabularies::find_tags() {
  const auto splits_into = [&](Side side, const std::string& piece) {
    const std::optional<Segmenter>& segmenter = sides_[side].segmenter();
    return segmenter && segmenter->has_piece(piece);
  };
  for (TokenId id = 0; id < source().size(); ++id) {
    const std::string& piece = source().piece(id);
    if (source().is_language_token(id)) tags_.insert(id);
    const bool is_language = piece.starts_with(">>") && piece.ends_with("<<");
    if (!is_language && !has_form_of_tag(piece)) continue;
    const bool is_added = std::ranges::count(source().parts().added_tokens, piece) > 0;
    const bool is_marker = !source().is_pre_split() && !splits_into(Side::kTarget, piece) &&
                           id != source().unknown_id() && id != source().end_id() &&
                           piece != "<s>" && piece != kPadPiece;
    if (is_added ? is_language : (is_language || is_marker) && !splits_into(Side::kSource, piece))
      tags_.insert(id);
  }
}

std::string Vocabularies::describe_sizes() const {
  return are_separate() ? fmt::format("{} source and {} target", source().size(), target().size())
                        : fmt::to_string(source().size());
}

TokenSpace Vocabularies::token_space(const ModelConfig& model) const {
  const auto require = [](bool holds, std::string_view what) {
    if (!holds) throw InputError("{}: leave that setting to --init", what);
  };
  require(model.pad_token == PadToken::kNone || target().ends_in_pad(),
          "model.pad_token is set, but the vocabulary does not end in <pad>");
  require(!model.start_token || model.start_token == target().end_id(),
          fmt::format("model.start_token can only be </s>, which is {}", target().end_id()));
  require(!model.target_pieces || (are_separate() && model.target_pieces == target().size()),
          "model.target_pieces does not fit the vocabulary");
  TokenSpace tokens = attend::token_space(model, sizes(), {source().end_id(), target().end_id()});
  // fairseq's models start from </s>. Their <pad> has a probability, and its search masks that.
  if (model.start_token && target().has_piece(kPadPiece))
    tokens.masked = {target().id_of(kPadPiece)};
  for (const std::string& token : target().parts().language_tokens)
    tokens.masked.push_back(target().id_of(token));
  return tokens;
}

SourceTags Vocabularies::language_tags() const {
  SourceTags tags;
  for (const TokenId id : tags_) {
    if (source().piece(id).starts_with(">>") || source().is_language_token(id))
      tags.known.insert(source().piece(id));
  }
  tags.may_be_absent = tags.known.size() < 2;
  return tags;
}

TokenIds Vocabularies::encode(std::string_view text, Side side) const {
  const std::string_view tag =
      side == Side::kSource && !source().is_pre_split() ? leading_tag(text) : "";
  if (tag.empty() || !is_tag(source().id_of(tag))) return sides_[side].encode(text);
  TokenIds ids = source().encode(after_tag(text, tag));
  ids.insert(ids.begin(), source().id_of(tag));
  return ids;
}

}  // namespace attend

#include "data/vocabulary/vocabulary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/json_file.h"
#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

constexpr FileFormat kVocabularyFormat{"attend-vocabulary", 1};
constexpr const char* kTableFile = "vocabulary.json";
constexpr std::string_view kSentencePiece = "sentencepiece";

std::string fingerprint_of(const std::vector<std::string>& pieces, SpecialIds special,
                           const Vocabulary::Segmenters& segmenters,
                           std::optional<int64_t> target_size,
                           std::span<const std::string> added_tokens) {
  Hasher hasher;
  const auto add = [&](std::string_view text) {
    hasher.add(fmt::format("{}:", text.size()));
    hasher.add(text);
  };
  add(fmt::format("{} {} {}", pieces.size(), special.end, special.unknown));
  for (const std::string& piece : pieces) add(piece);
  for (const Side side : kSides) add(segmenters[side] ? segmenters[side]->model() : "");
  if (target_size) add(fmt::to_string(*target_size));
  for (const std::string& token : added_tokens) add(token);
  return hasher.hex();
}

Vocabulary with_table_of(const Segmenter& joint) {
  std::vector<std::string> pieces = joint.pieces();
  SpecialIds special{.end = joint.end_id(), .unknown = joint.unknown_id()};
  if (special.end < 0) {
    special.end = static_cast<TokenId>(pieces.size());
    pieces.emplace_back("</s>");
  }
  return {std::move(pieces), special, {joint, joint}};
}

std::optional<Segmenter> load_segmenter(const Json& entry, const fs::path& folder) {
  if (entry.is_null()) return {};
  const auto type = entry.at("type").get<std::string>();
  if (type != kSentencePiece) {
    throw InputError("{} has a segmenter of type '{}', and this attend knows '{}': upgrade attend",
                     folder / kTableFile, type, kSentencePiece);
  }
  const fs::path file = folder / entry.at("file").get<std::string>();
  return Segmenter(read_file(file), file);
}

std::string with_spaces_for_word_marks(std::string piece) {
  for (size_t at = 0; (at = piece.find(kWordMark, at)) != std::string::npos;) {
    piece.replace(at, kWordMark.size(), " ");
  }
  return piece;
}

}  // namespace

struct Vocabulary::Table {
  std::vector<std::string> pieces;
  SpecialIds special;
  Segmenters segmenters;
  std::optional<int64_t> target_size;
  std::vector<std::string> added_tokens;
  std::string fingerprint;
  std::unordered_map<std::string_view, TokenId> ids;  // those that a text may produce
  BothSides<std::vector<TokenId>> ids_by_segmenter_id;
  std::unordered_set<TokenId> tags;
  bool is_joint = false;
  BothSides<bool> encodes_words_alone{true, true};
  bool decodes_to_nfc = false;
  std::vector<std::string> pieces_to_join;  // by id
  std::deque<std::string> aliases;          // which `ids` views

  // A word is looked up as it is and then in NFC, so a table's words must be found by their NFC.
  void add_nfc_aliases() {
    for (TokenId id = 0; id < std::ssize(pieces); ++id) {
      if (is_ascii(pieces[id])) continue;
      std::string alias = composed(pieces[id]);
      if (alias != pieces[id]) ids.emplace(aliases.emplace_back(std::move(alias)), id);
    }
  }

  // A segmenter writes a piece that it does not know, such as one of the other side's, as it is.
  void spell_out_pieces_unknown_to_target() {
    std::ranges::transform(pieces, pieces_to_join.begin(), with_spaces_for_word_marks);
    for (const TokenId id : ids_by_segmenter_id.target) pieces_to_join[id] = pieces[id];
    for (const std::string& token : added_tokens) pieces_to_join[id_of(token)] = ' ' + token;
  }

  // Pre-split text may well have words such as "<b>", so there only ">>x<<" is a tag.
  void find_tags() {
    std::vector<bool> is_of_target(pieces.size(), !segmenters.source);
    for (const TokenId id : ids_by_segmenter_id.target) is_of_target[id] = true;
    for (const auto& [piece, id] : ids) {
      const bool is_marker = has_form_of_tag(piece) && !is_of_target[id] && id != special.unknown &&
                             piece != "<s>" && piece != kPadPiece;
      if (is_marker || (piece.starts_with(">>") && piece.ends_with("<<"))) tags.insert(id);
    }
    for (const TokenId id : ids_by_segmenter_id.source) tags.erase(id);
    for (const std::string& token : added_tokens) {  // there "<NAME>" is a placeholder
      tags.erase(id_of(token));
      if (token.starts_with(">>") && has_form_of_tag(token)) tags.insert(id_of(token));
    }
  }

  std::string_view tag_at_start_of(std::string_view source) const {
    const std::string_view tag = leading_tag(source);
    return !tag.empty() && tags.contains(id_of(tag)) ? tag : std::string_view();
  }

  TokenId id_of(std::string_view piece) const {
    const auto found = ids.find(piece);
    return found == ids.end() ? special.unknown : found->second;
  }

  // What one side's segmenter does not know may be in the table all the same, from the other side.
  void append_split(std::string_view text, Side side, const Segmenter& segmenter,
                    Sentence& sentence) const {
    const size_t start = sentence.size();
    for (const int id : segmenter.split(text)) sentence.push_back(ids_by_segmenter_id[side][id]);
    if (std::find(sentence.begin() + start, sentence.end(), special.unknown) == sentence.end()) {
      return;
    }
    sentence.resize(start);
    for (const std::string& piece : segmenter.split_into_text(text)) {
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

  void append_text(std::string_view text, Side side, const Segmenter& segmenter,
                   Sentence& sentence) const {
    for (size_t at = 0; !added_tokens.empty() && at < text.size();) {
      const std::string_view token = added_token_at_start_of(text.substr(at));
      if (token.empty()) {
        ++at;
        continue;
      }
      append_split(text.substr(0, at), side, segmenter, sentence);
      sentence.push_back(id_of(token));
      text.remove_prefix(std::exchange(at, 0) + token.size());
    }
    append_split(text, side, segmenter, sentence);
  }
};

Vocabulary::Vocabulary(std::vector<std::string> pieces, SpecialIds special, Segmenters segmenters,
                       std::optional<int64_t> target_size, std::vector<std::string> added_tokens) {
  const auto table = std::make_shared<Table>();
  table->fingerprint = fingerprint_of(pieces, special, segmenters, target_size, added_tokens);
  table->target_size = target_size;
  table->added_tokens = std::move(added_tokens);
  table->pieces = std::move(pieces);
  table->special = special;
  table->segmenters = std::move(segmenters);
  for (TokenId id = 0; id < std::ssize(table->pieces); ++id) {
    const std::string& piece = table->pieces[id];
    const bool is_pad = piece == kPadPiece && &piece == &table->pieces.back();
    if (id != special.end && !is_pad) table->ids.emplace(piece, id);
  }
  for (const Side side : kSides) {
    if (!table->segmenters[side]) continue;
    table->encodes_words_alone[side] =
        table->added_tokens.empty() && table->segmenters[side]->splits_words_alone();
    for (const std::string& piece : table->segmenters[side]->pieces()) {
      table->ids_by_segmenter_id[side].push_back(table->id_of(piece));
    }
  }
  table->find_tags();
  const auto& [source, target] = table->segmenters;
  table->is_joint = source && target ? source->model() == target->model() : !source && !target;
  table->pieces_to_join = table->pieces;
  if (target) {
    table->decodes_to_nfc = target->composes_accents();
    table->spell_out_pieces_unknown_to_target();
  } else {
    table->add_nfc_aliases();
  }
  table_ = table;
}

Vocabulary::Vocabulary(const Segmenter& joint) : Vocabulary(with_table_of(joint)) {}

Vocabulary Vocabulary::load(const fs::path& folder) {
  const fs::path file = folder / kTableFile;
  if (!fs::exists(file)) {
    throw InputError("{} has no {}: expected prepared data, a run or a model", folder, kTableFile);
  }
  return read_json_file(file, kVocabularyFormat, [&](const Json& json) {
    auto pieces = json.at("pieces").get<std::vector<std::string>>();
    const auto special_id = [&](const char* name) {
      const auto id = json.at("special_ids").at(name).get<TokenId>();
      if (id < 0 || id >= std::ssize(pieces)) {
        throw InputError("{} is damaged: the id '{}' is {}, but there are {} pieces", file, name,
                         id, pieces.size());
      }
      return id;
    };
    const SpecialIds special{.end = special_id("end"), .unknown = special_id("unknown")};
    const Json& entries = json.at("segmenters");
    Segmenters segmenters{.source = load_segmenter(entries.at("source"), folder)};
    segmenters.target = entries.at("target") == entries.at("source")
                            ? segmenters.source
                            : load_segmenter(entries.at("target"), folder);
    std::optional<int64_t> target_size;
    if (json.contains("target_size")) target_size = json.at("target_size").get<int64_t>();
    if (target_size && (*target_size <= std::max(special.end, special.unknown) ||
                        *target_size > std::ssize(pieces))) {
      throw InputError("{} is damaged: its target_size is {}", file, *target_size);
    }
    return Vocabulary(std::move(pieces), special, std::move(segmenters), target_size,
                      json.value("added_tokens", std::vector<std::string>()));
  });
}

std::vector<std::string> Vocabulary::save(const fs::path& folder) const {
  std::vector<std::string> files;
  Json entries;
  for (const Side side : kSides) {
    entries[name_of(side)] = nullptr;
    if (!table_->segmenters[side]) continue;
    const std::string file = fmt::format("{}.model", is_joint() ? kSentencePiece : name_of(side));
    entries[name_of(side)] = {{"type", kSentencePiece}, {"file", file}};
    if (std::ranges::find(files, file) != files.end()) continue;
    replace_file(folder / file, table_->segmenters[side]->model());
    files.push_back(file);
  }
  Json content{
      {"special_ids", {{"end", table_->special.end}, {"unknown", table_->special.unknown}}},
      {"segmenters", entries},
      {"pieces", table_->pieces}};
  if (table_->target_size) content["target_size"] = *table_->target_size;
  if (!added_tokens().empty()) content["added_tokens"] = added_tokens();
  replace_file(folder / kTableFile, to_text(kVocabularyFormat.stamp(content)));
  files.emplace_back(kTableFile);
  return files;
}

Vocabulary Vocabulary::without_segmenters() const {
  return {table_->pieces, table_->special, {}, table_->target_size};
}

std::optional<int64_t> Vocabulary::target_size() const {
  return table_->target_size;
}

int64_t Vocabulary::size() const {
  return std::ssize(table_->pieces);
}

TokenId Vocabulary::end_id() const {
  return table_->special.end;
}

TokenId Vocabulary::unknown_id() const {
  return table_->special.unknown;
}

const std::string& Vocabulary::piece(TokenId id) const {
  return table_->pieces.at(id);
}

const std::vector<std::string>& Vocabulary::pieces() const {
  return table_->pieces;
}

bool Vocabulary::has_piece(std::string_view piece, Side side) const {
  const auto found = table_->ids.find(piece);
  return found != table_->ids.end() &&
         (side == Side::kSource || found->second < table_->target_size.value_or(size()));
}

const std::vector<std::string>& Vocabulary::added_tokens() const {
  return table_->added_tokens;
}

const Vocabulary::Segmenters& Vocabulary::segmenters() const {
  return table_->segmenters;
}

bool Vocabulary::ends_in_pad() const {
  return table_->pieces.back() == kPadPiece;
}

bool Vocabulary::is_tag(TokenId id) const {
  return table_->tags.contains(id);
}

bool Vocabulary::has_tags() const {
  return !table_->tags.empty();
}

SourceTags Vocabulary::language_tags() const {
  SourceTags tags;
  for (const TokenId id : table_->tags) {
    if (piece(id).starts_with(">>")) tags.known.insert(piece(id));
  }
  tags.may_be_absent = tags.known.size() < 2;
  return tags;
}

bool Vocabulary::is_pre_split() const {
  return !table_->segmenters.target;
}

bool Vocabulary::is_joint() const {
  return table_->is_joint;
}

bool Vocabulary::encodes_words_alone(Side side) const {
  return table_->encodes_words_alone[side];
}

const std::string& Vocabulary::fingerprint() const {
  return table_->fingerprint;
}

Sentence Vocabulary::encode(std::string_view text, Side side) const {
  Sentence ids;
  if (const auto& segmenter = table_->segmenters[side]) {
    const std::string_view tag = side == Side::kSource ? table_->tag_at_start_of(text) : "";
    if (!tag.empty()) ids.push_back(table_->id_of(tag));
    table_->append_text(after_tag(text, tag), side, *segmenter, ids);
  } else {
    for_each_word(text, [&](std::string_view word) {
      const TokenId id = table_->id_of(word);
      ids.push_back(id != unknown_id() ? id : table_->id_of(composed(word)));
    });
  }
  if (const auto size = table_->target_size; size && side == Side::kTarget) {
    std::ranges::replace_if(ids, [&](TokenId id) { return id >= *size; }, unknown_id());
  }
  return ids;
}

std::string Vocabulary::decode(std::span<const TokenId> ids) const {
  std::vector<std::string_view> pieces;
  for (const TokenId id : ids) {
    if (id != end_id()) pieces.emplace_back(table_->pieces_to_join.at(id));
  }
  const auto& segmenter = table_->segmenters.target;
  std::string text = segmenter ? segmenter->join(pieces) : fmt::to_string(fmt::join(pieces, " "));
  text = as_printable_line(text);  // byte pieces can spell anything
  return std::string(trimmed(table_->decodes_to_nfc ? composed(text) : text));
}

}  // namespace attend

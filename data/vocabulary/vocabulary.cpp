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
#include "data/text/characters.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

constexpr FileFormat kVocabularyFormat{"attend-vocabulary", 1};
constexpr const char* kTableFile = "vocabulary.json";
constexpr std::string_view kSentencePiece = "sentencepiece";

std::string fingerprint_of(const std::vector<std::string>& pieces, SpecialIds special,
                           const Vocabulary::Segmenters& segmenters) {
  Hasher hasher;
  const auto add = [&](std::string_view text) {
    hasher.add(fmt::format("{}:", text.size()));
    hasher.add(text);
  };
  add(fmt::format("{} {} {}", pieces.size(), special.end, special.unknown));
  for (const std::string& piece : pieces) add(piece);
  for (const Side side : kSides) add(segmenters[side] ? segmenters[side]->model() : "");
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
  std::string fingerprint;
  std::unordered_map<std::string_view, TokenId> ids;  // those that a text may produce
  BothSides<std::vector<TokenId>> ids_by_segmenter_id;
  std::unordered_set<TokenId> language_tags;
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
};

Vocabulary::Vocabulary(std::vector<std::string> pieces, SpecialIds special, Segmenters segmenters) {
  const auto table = std::make_shared<Table>();
  table->fingerprint = fingerprint_of(pieces, special, segmenters);
  table->pieces = std::move(pieces);
  table->special = special;
  table->segmenters = std::move(segmenters);
  for (TokenId id = 0; id < std::ssize(table->pieces); ++id) {
    const std::string& piece = table->pieces[id];
    const bool is_pad = piece == kPadPiece && &piece == &table->pieces.back();
    if (id != special.end && !is_pad) table->ids.emplace(piece, id);
    if (piece.starts_with(">>") && piece.ends_with("<<")) table->language_tags.insert(id);
  }
  for (const Side side : kSides) {
    if (!table->segmenters[side]) continue;
    table->encodes_words_alone[side] = table->segmenters[side]->splits_words_alone();
    for (const std::string& piece : table->segmenters[side]->pieces()) {
      table->ids_by_segmenter_id[side].push_back(table->id_of(piece));
    }
  }
  for (const TokenId id : table->ids_by_segmenter_id.source) table->language_tags.erase(id);
  const auto& [source, target] = table->segmenters;
  table->is_joint = source && target ? source->model() == target->model() : !source && !target;
  table->pieces_to_join = table->pieces;
  if (target) {
    table->decodes_to_nfc = target->composes_accents();
    table->spell_out_pieces_unknown_to_target();
  } else {
    table->add_nfc_aliases();
  }
  if (!source) table->language_tags.clear();  // they are words like any other
  if (!table->language_tags.empty()) table->encodes_words_alone.source = false;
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
    return Vocabulary(std::move(pieces), special, std::move(segmenters));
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
  const Json content{
      {"special_ids", {{"end", table_->special.end}, {"unknown", table_->special.unknown}}},
      {"segmenters", entries},
      {"pieces", table_->pieces}};
  replace_file(folder / kTableFile, to_text(kVocabularyFormat.stamp(content)));
  files.emplace_back(kTableFile);
  return files;
}

Vocabulary Vocabulary::without_segmenters() const {
  return {table_->pieces, table_->special, {}};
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

const Vocabulary::Segmenters& Vocabulary::segmenters() const {
  return table_->segmenters;
}

bool Vocabulary::ends_in_pad() const {
  return table_->pieces.back() == kPadPiece;
}

bool Vocabulary::is_language_tag(TokenId id) const {
  return table_->language_tags.contains(id);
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
    const bool may_have_tag =
        side == Side::kSource && !table_->language_tags.empty() && text.starts_with(">>");
    if (const size_t end = may_have_tag ? text.find("<<") : std::string_view::npos;
        end != std::string_view::npos) {
      ids.push_back(table_->id_of(text.substr(0, end + 2)));
      text.remove_prefix(end + 2);
    }
    table_->append_split(text, side, *segmenter, ids);
  } else {
    for_each_word(text, [&](std::string_view word) {
      const TokenId id = table_->id_of(word);
      ids.push_back(id != unknown_id() ? id : table_->id_of(composed(word)));
    });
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

#include "interop/foreign_vocabulary.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/utf8.h"
#include "data/text/line_reader.h"
#include "interop/transformers/layout.h"
#include "model/parameters.h"

namespace attend {
namespace {

constexpr size_t kMostVocabularyBytes = 64 << 20;

std::vector<std::string> lines_of(const fs::path& file) {
  const ByteStreamPtr text = as_text(open_file(file));
  LineReader reader(*text);
  std::vector<std::string> lines;
  for (std::string line; reader.next(line);) {
    if (reader.lines_read() > kLargestVocabulary) {
      throw InputError("{} has more than the {} pieces that a vocabulary may have", file,
                       kLargestVocabulary);
    }
    lines.push_back(line);
  }
  while (!lines.empty() && is_blank(lines.back())) lines.pop_back();
  return lines;
}

// yaml-cpp gives the escapes \N and \_ as the one byte of Latin-1, and all others in UTF-8.
std::string with_escapes_in_utf8(std::string_view scalar) {
  std::string piece;
  while (!scalar.empty()) {
    const std::string_view from = scalar;
    if (from.starts_with('\x85') || from.starts_with('\xA0')) piece += '\xC2';
    take_character(scalar);
    piece += from.substr(0, from.size() - scalar.size());
  }
  return piece;
}

// Returns false if the id is taken, or out of range.
bool put_piece(std::string piece, int64_t id, std::vector<std::string>& pieces) {
  if (id < 0 || id >= kLargestVocabulary) return false;
  pieces.resize(std::max(std::ssize(pieces), id + 1));
  return std::exchange(pieces[id], std::move(piece)).empty();
}

std::vector<std::string> pieces_in_yaml(const fs::path& file) {
  const std::string text = read_file(file, kMostVocabularyBytes);
  std::vector<std::string> pieces;
  // JSON is YAML too, but yaml-cpp does not know its pairs of surrogates.
  if (const auto ids = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
      ids.is_object()) {
    for (const auto& [piece, id] : ids.items()) {
      if (id.is_number_integer() && put_piece(piece, id, pieces)) continue;
      throw InputError("{}: {:?} must have an id of its own, below {}", file, piece,
                       kLargestVocabulary);
    }
    return pieces;
  }
  try {
    const YAML::Node ids = YAML::Load(text);
    if (!ids.IsMap())
      throw InputError("{} is not a vocabulary of Marian's, with 'piece: id' lines", file);
    for (const auto& entry : ids) {
      if (put_piece(with_escapes_in_utf8(entry.first.as<std::string>()), entry.second.as<int64_t>(),
                    pieces))
        continue;
      throw InputError("{}, line {}: a piece must have an id of its own, below {}", file,
                       entry.first.Mark().line + 1, kLargestVocabulary);
    }
  } catch (const YAML::Exception& error) {
    throw InputError("{}, line {}: expected 'piece: id' ({})", file, error.mark.line + 1,
                     error.msg);
  }
  return pieces;
}

// Finds the special ids. Of a piece that comes twice the last counts, as in both programs.
SideVocabulary checked(const fs::path& file, std::vector<std::string> pieces) {
  // Marian reads a piece as bytes. One that is not UTF-8 stands in no text, and keeps only its row.
  if (100 * std::ranges::count_if(pieces, std::not_fn(is_valid_utf8)) > std::ssize(pieces) + 100) {
    throw InputError("{} has many bytes that are not UTF-8: is it the right file?", file);
  }
  std::unordered_set<std::string> later;
  for (std::string& piece : pieces | std::views::reverse) {
    if (!is_valid_utf8(piece) || !later.insert(piece).second) piece.clear();
  }
  const auto id_of = [&](const char* piece) {
    const auto found = std::ranges::find(pieces, piece);
    if (found == pieces.end())
      throw InputError("{} lacks the piece {}: is it the right file?", file, piece);
    return static_cast<TokenId>(found - pieces.begin());
  };
  SideVocabulary side{{pieces, {.end = id_of("</s>"), .unknown = id_of("<unk>")}}, file};
  side.resize(std::ssize(pieces));
  return side;
}

void add_segmenters(BothSides<SideVocabulary>& sides, const VocabularyFiles& files) {
  if (files.segmenters.empty()) return;
  for (const Side side : kSides) {
    const std::string& file =
        side == Side::kSource ? files.segmenters.front() : files.segmenters.back();
    check_segmenter_fits(sides[side].segmenter.emplace(read_file(file, kMostVocabularyBytes), file),
                         file, sides[side].pieces, sides[side].file, files.guard);
  }
}

}  // namespace

// One model that splits both languages has many pieces that a side's own dictionary lacks.
void check_segmenter_fits(const Segmenter& segmenter, const fs::path& file,
                          std::span<const std::string> pieces, const fs::path& table_file,
                          Guard guard) {
  const std::unordered_set<std::string> known(pieces.begin(), pieces.end());
  const std::vector<std::string> own = segmenter.pieces();
  const int64_t shared =
      std::ranges::count_if(own, [&](const auto& piece) { return known.contains(piece); });
  if (2 * shared >= std::min(std::ssize(own), std::ssize(known))) return;
  guard.refuse(
      "{} lacks most pieces of {}, so most text would be <unk>: give the SentencePiece model that "
      "it was made with",
      table_file, file);
}

SideVocabulary SideVocabulary::of_marian(const fs::path& file) {
  const std::string type = lower_case(file.extension().string());
  if (type == ".fsv")
    throw InputError("{} is a factored vocabulary, which attend cannot express", file);
  if (type != ".spm" && type != ".model") {
    return checked(file, type == ".yml" || type == ".yaml" || type == ".json" ? pieces_in_yaml(file)
                                                                              : lines_of(file));
  }
  const Segmenter segmenter(read_file(file, kMostVocabularyBytes), file);
  if (segmenter.end_id() < 0)
    throw InputError("{} lacks the piece </s>: is it the right file?", file);
  return {{segmenter.pieces(), {segmenter.end_id(), segmenter.unknown_id()}, segmenter}, file};
}

SideVocabulary SideVocabulary::of_fairseq(const fs::path& file) {
  constexpr std::string_view kOverwrite = " #fairseq:overwrite";
  std::vector<std::string> pieces{"<s>", "<pad>", "</s>", "<unk>"};
  for (int64_t number = 1; const std::string& whole : lines_of(file)) {
    std::string_view line =
        std::string_view(whole).substr(0, whole.find_last_not_of(kAsciiSpace) + 1);
    if (line.ends_with(kOverwrite)) line.remove_suffix(kOverwrite.size());
    const size_t space = line.rfind(' ');
    if (space == line.npos || line.find_first_not_of("-0123456789", space + 1) != line.npos) {
      throw InputError("{}, line {}: expected the 'token count' lines of a fairseq dictionary",
                       file, number);
    }
    pieces.emplace_back(line.substr(0, space));
    ++number;
  }
  return checked(file, std::move(pieces));
}

void SideVocabulary::resize(int64_t size) {
  if (size <= std::max(special.end, special.unknown)) {
    throw InputError("{} does not fit a table of {} rows: is it the right file?", file, size);
  }
  pieces.resize(size);
  for (int64_t id = 0; id < size; ++id) {
    if (pieces[id].empty()) pieces[id] = fmt::format("(unused {})", id);
  }
}

WholeModel assemble_model(Config config, NamedTensors layers, const ForeignTables& tables,
                          BothSides<SideVocabulary> sides, const VocabularyFiles& files) {
  ModelConfig& model = config.model;
  add_segmenters(sides, files);
  const bool are_separate = sides.source.pieces != sides.target.pieces;
  const bool has_source_table = are_separate || !tables.source.equal(tables.target);
  const bool has_output_table = !tables.output.equal(tables.target);
  model.tied_embeddings = has_source_table
                              ? (has_output_table ? TiedEmbeddings::kNone : TiedEmbeddings::kTarget)
                              : (has_output_table ? TiedEmbeddings::kInputs : TiedEmbeddings::kAll);
  model.output_bias = tables.output_bias.defined() && tables.output_bias.any().item<bool>();

  const at::Tensor order = marian::channel_order(model.d_model).argsort();
  const auto add_table = [&](const char* name, const at::Tensor& table) {
    layers[name] = table.index_select(1, order);
  };
  add_table("embedding.weight", tables.target);
  if (has_source_table) add_table("encoder.embedding.weight", tables.source);
  if (has_output_table) add_table("output.weight", tables.output);
  if (model.output_bias) layers[kOutputBias] = tables.output_bias;
  using enum Vocabularies::Tables;
  return {config,
          {Vocabulary(sides.source), Vocabulary(sides.target), are_separate ? kSeparate : kShared},
          std::move(layers)};
}

}  // namespace attend

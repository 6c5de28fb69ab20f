#include "data/vocabulary/segmenter.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "core/base/errors.h"

namespace attend {

std::string with_spaces_for_word_marks(std::string piece) {
  for (size_t at = 0; (at = piece.find(kWordMark, at)) != std::string::npos;) {
    piece.replace(at, kWordMark.size(), " ");
  }
  return piece;
}

Segmenter::Segmenter(std::string model, const std::string& origin)
    : model_(std::make_shared<const std::string>(std::move(model))),
      processor_(std::make_shared<sentencepiece::SentencePieceProcessor>()) {
  silence_sentencepiece();
  if (!processor_->LoadFromSerializedProto(*model_).ok()) {
    throw InputError("{} is damaged, or is not the .model file of a SentencePiece model", origin);
  }
}

std::vector<std::string> Segmenter::pieces() const {
  std::vector<std::string> pieces(processor_->GetPieceSize());
  for (int id = 0; id < std::ssize(pieces); ++id) pieces[id] = processor_->IdToPiece(id);
  return pieces;
}

int Segmenter::unknown_id() const {
  // Not unk_id(), which goes by name, and fails on a model whose pieces were renamed.
  int id = 0;
  while (!processor_->IsUnknown(id)) ++id;  // a model without one does not load
  return id;
}

int Segmenter::end_id() const {
  return processor_->eos_id();
}

// Protocol buffers that are joined parse as one, with their lists joined. A model's field 1 is its
// list of pieces, and a piece has its text in field 1 and its score in field 2.
Segmenter Segmenter::with_characters(const std::set<std::string>& characters) const {
  constexpr auto kScoreOfRarePiece = std::bit_cast<std::array<char, 4>>(-30.0F);
  const auto first_field = [](const std::string& bytes) {  // of fewer than 128
    return fmt::format("\x0A{}{}", static_cast<char>(bytes.size()), bytes);
  };
  std::string model = *model_;
  for (const std::string& character : characters) {
    model += first_field(first_field(character).append("\x15").append(kScoreOfRarePiece.data(), 4));
  }
  return {std::move(model), "the extended model"};
}

bool Segmenter::has_piece(std::string_view piece) const {
  return !processor_->IsUnknown(processor_->PieceToId(piece));
}

bool Segmenter::is_byte(std::string_view piece) const {
  return processor_->IsByte(processor_->PieceToId(piece));
}

std::optional<uint8_t> Segmenter::byte_of(const std::string& piece) const {
  if (!piece.starts_with('<') || !is_byte(piece)) return {};
  return std::stoi(piece.substr(1), nullptr, 16);
}

bool Segmenter::is_control(std::string_view piece) const {
  return processor_->IsControl(processor_->PieceToId(piece));
}

bool Segmenter::composes_accents() const {
  return processor_->Normalize("e\u0301") == processor_->Normalize("\u00E9");
}

bool Segmenter::keeps_word_marks() const {
  const std::vector<std::string> pieces = split_into_text(kWordMark);
  return join({pieces.begin(), pieces.end()}) == kWordMark;
}

// SentencePiece has no call for this. Both types can sample, and only unigram has n-best lists.
std::optional<SegmenterType> Segmenter::type() const {
  std::vector<int> sampled;
  std::vector<std::vector<int>> best;
  if (!processor_->SampleEncode("a", -1, 0, &sampled).ok()) return {};
  return processor_->NBestEncode("a", 2, &best).ok() ? SegmenterType::kUnigram
                                                     : SegmenterType::kBpe;
}

std::unordered_map<std::string, float> Segmenter::scores() const {
  const sentencepiece::SentencePieceProcessor& model = *processor_;
  const bool is_bpe = type() == SegmenterType::kBpe;
  std::unordered_map<std::string, float> scores;
  for (int id = 0; id < model.GetPieceSize(); ++id) {
    if (model.IsUnknown(id) || model.IsControl(id) || model.IsByte(id) || model.IsUnused(id))
      continue;
    // A user-defined symbol has the score 0. So has BPE's first merge, which the second follows.
    const bool is_first_merge =
        is_bpe && id + 1 < model.GetPieceSize() && model.GetScore(id + 1) == -1;
    if (model.GetScore(id) != 0 || is_first_merge) scores[model.IdToPiece(id)] = model.GetScore(id);
  }
  return scores;
}

bool Segmenter::splits_words_alone() const {
  // A unigram model breaks ties by the rounding of a sum that runs over the whole text.
  const bool is_bpe = type() == SegmenterType::kBpe;
  const auto spans_words = [](const std::string& piece) {
    return piece.find(kWordMark, 1) != std::string::npos || piece.find(' ') != std::string::npos;
  };
  return is_bpe && processor_->Normalize(" a  b ") == "▁a▁b" && has_piece(kWordMark) &&
         std::ranges::none_of(pieces(), spans_words);
}

std::vector<int> Segmenter::split(std::string_view text) const {
  std::vector<int> ids;
  check_status(processor_->Encode(text, &ids));
  return ids;
}

std::vector<std::string> Segmenter::split_into_text(std::string_view text) const {
  std::vector<std::string> pieces;
  check_status(processor_->Encode(text, &pieces));
  return pieces;
}

std::string Segmenter::join(const std::vector<std::string_view>& pieces) const {
  std::string text;
  check_status(processor_->Decode(pieces, &text));
  return text;
}

void check_status(const sentencepiece::util::Status& status) {
  if (!status.ok()) throw Error("SentencePiece failed: {}", status.message());
}

void silence_sentencepiece() {
  constexpr int kFatalOnly = 3;
  static std::once_flag once;
  std::call_once(once, sentencepiece::SetMinLogLevel, kFatalOnly);
}

}  // namespace attend

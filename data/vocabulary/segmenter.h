#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sentencepiece {
class SentencePieceProcessor;
namespace util {
class Status;
}
}  // namespace sentencepiece

namespace attend {

inline constexpr std::string_view kWordMark = "▁";  // stands for a space in a piece

std::string with_spaces_for_word_marks(std::string piece);

enum class SegmenterType { kBpe, kUnigram };

// A SentencePiece model, which splits text into pieces and joins them again. Its ids are its own: a
// Vocabulary maps them to those of its table. Cheap to copy, and safe to use from several threads.
class Segmenter {
 public:
  // `model` is the content of a .model file. `origin` names it in messages.
  Segmenter(std::string model, const std::string& origin);

  const std::string& model() const { return *model_; }
  std::vector<std::string> pieces() const;  // by id
  int unknown_id() const;
  int end_id() const;  // -1 if the model has no </s>

  // Returns this segmenter with a new piece for each of the `characters`, after the old pieces. The
  // result's model() begins with the bytes of this one's.
  Segmenter with_characters(const std::set<std::string>& characters) const;

  bool has_piece(std::string_view piece) const;
  bool is_byte(std::string_view piece) const;  // such as <0x41>, of byte fallback
  std::optional<uint8_t> byte_of(const std::string& piece) const;  // 0x41 for that piece
  bool is_control(std::string_view piece) const;  // such as <s>, which decodes to nothing

  // Nothing for SentencePiece's models of whole words or of single characters.
  std::optional<SegmenterType> type() const;
  // The score of each piece that is ordinary text. In BPE a piece with a higher score is merged
  // first, and in a unigram model the score is a log-probability. Bytes, <unk>, control and
  // user-defined symbols are left out.
  std::unordered_map<std::string, float> scores() const;

  bool composes_accents() const;  // as NFC and NFKC do
  bool keeps_word_marks() const;  // a text's own U+2581 comes back, and not as a space
  // Whether splitting a text gives the same pieces as splitting each of its words by itself.
  bool splits_words_alone() const;

  std::vector<int> split(std::string_view text) const;
  // Like split(), but returns each piece's text. For an unknown piece that is its characters, not
  // <unk>.
  std::vector<std::string> split_into_text(std::string_view text) const;
  std::string join(const std::vector<std::string_view>& pieces) const;

 private:
  std::shared_ptr<const std::string> model_;
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
};

// Throws an Error unless `status` is ok.
void check_status(const sentencepiece::util::Status& status);

// SentencePiece logs to standard error by default. Its failures reach us as statuses anyway.
void silence_sentencepiece();

}  // namespace attend

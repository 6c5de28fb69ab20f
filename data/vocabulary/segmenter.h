#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace attend {

inline constexpr std::string_view kWordMark = "▁";  // stands for a space in a piece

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

  // Whether a text has the pieces of its words, each split by itself.
  bool splits_words_alone() const;

  std::vector<int> split(std::string_view text) const;
  // The same pieces, with the characters of an unknown one in its place.
  std::vector<std::string> split_into_text(std::string_view text) const;
  std::string join(const std::vector<std::string_view>& pieces) const;

 private:
  std::shared_ptr<const std::string> model_;
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
};

// SentencePiece logs to standard error by default. Its failures reach us as statuses anyway.
void silence_sentencepiece();

}  // namespace attend

#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace sentencepiece {
class SentencePieceNormalizer;
}

namespace attend {

// SentencePiece takes U+2581 for a space. A text's own U+2581 goes through the model as this
// control character, which the rules remove from any text.
inline constexpr char32_t kEscapedWordMark = 0x1A;

// A normalization that keeps what a text says: NFC, plain white space as spaces, and no control
// characters, soft hyphens or byte order marks. SentencePiece has none such built in. It is given
// as rules inside the model, so that whoever loads an exported one gets the same tokens.
class NfcRules {
 public:
  NfcRules();
  ~NfcRules();

  std::string apply(std::string_view text) const;

  // `model` is the content of a .model file that was learned from the results of apply().
  std::string added_to(const std::string& model) const;

 private:
  std::unique_ptr<sentencepiece::SentencePieceNormalizer> normalizer_;
  std::string model_fields_;  // serialized
};

}  // namespace attend

#pragma once

#include <span>
#include <vector>

#include "data/filter/pair_features.h"
#include "decode/text_translator.h"

namespace attend {

// What a trained Transformer says of pairs. It may translate from either side.
class ModelJudge {
 public:
  // `tag` is for a model that knows it. The direction is the one in which the model finds the
  // `sample` likelier.
  ModelJudge(Model model, const std::string& tag, Guard guard,
             std::span<const SentencePair> sample);

  Side reads() const { return reads_; }

  // Appends to the features of each pair.
  void add_features(std::span<const SentencePair> pairs, std::span<Features* const> features);

 private:
  // For each pair, log p of each token of its other side and of </s>: given the side `from`, and
  // given no text. The difference is what the model learns from that side, whatever the domain.
  struct TokenScores {
    std::vector<float> given_text;
    std::vector<float> given_nothing;
  };
  std::vector<TokenScores> score(std::span<const SentencePair> pairs, Side from);
  TaggedText split_tag(std::string_view source);

  std::unique_ptr<TextTranslator> translator_;
  Side reads_ = Side::kSource;
};

}  // namespace attend

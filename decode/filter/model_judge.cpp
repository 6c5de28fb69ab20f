#include "decode/filter/model_judge.h"

#include <algorithm>
#include <numeric>

namespace attend {
namespace {

std::unique_ptr<TextTranslator> translator_with(Model model, const std::string& tag, Guard guard) {
  const TranslationOptions options{.tag = model.tags().known.empty() ? "" : tag, .guard = guard};
  std::vector<Model> alone;
  alone.push_back(std::move(model));
  return std::make_unique<TextTranslator>(std::move(alone), options);
}

}  // namespace

ModelJudge::ModelJudge(Model model, const std::string& tag, Guard guard,
                       std::span<const SentencePair> sample)
    : translator_(translator_with(std::move(model), tag, guard)) {
  const auto log_probability = [&](Side from) {
    double sum = 0;
    for (const TokenScores& pair : score(sample, from))
      sum += std::accumulate(pair.given_text.begin(), pair.given_text.end(), 0.0);
    return sum;
  };
  if (log_probability(Side::kSource) < log_probability(Side::kTarget)) reads_ = Side::kTarget;
}

// A model without tags reads a tagged corpus without them.
TaggedText ModelJudge::split_tag(std::string_view source) {
  if (!translator_->models().front().tags().known.empty())
    return translator_->tagger().split(source, "a sample of the text", 1);
  const std::string_view tag = leading_tag(source);
  return {{}, names_a_language(tag) ? after_tag(source, tag) : source};
}

std::vector<ModelJudge::TokenScores> ModelJudge::score(std::span<const SentencePair> pairs,
                                                       Side from) {
  const auto cut = [&](TokenIds ids) {
    ids.resize(
        std::min({std::ssize(ids), kLongestSegment, translator_->of_tokens().longest_input()}));
    return ids;
  };
  const Vocabularies& vocabularies = translator_->vocabularies();
  std::vector<TokenIds> inputs;
  std::vector<TokenIds> outputs;
  for (const SentencePair& pair : pairs) {
    // The source's tag goes with the model's input, also while the other direction is tried.
    const auto [tag, source] = split_tag(pair.source);
    const SentencePair untagged{source, pair.target};
    const std::string_view text = untagged[from];
    inputs.push_back(cut(vocabularies.encode(tagged(tag, text), Side::kSource)));
    inputs.push_back(vocabularies.encode(tag, Side::kSource));
    outputs.insert(outputs.end(), 2, cut(translator_->encode_output(untagged[other(from)])));
  }
  std::vector<Hypotheses> results = translator_->of_tokens().score(inputs, outputs);
  std::vector<TokenScores> scores;
  for (size_t i = 0; i < results.size(); i += 2) {
    scores.push_back(
        {std::move(results[i].front().by_token), std::move(results[i + 1].front().by_token)});
  }
  return scores;
}

void ModelJudge::add_features(std::span<const SentencePair> pairs,
                              std::span<Features* const> features) {
  constexpr float kMostEvidence = 6;  // of one token, so that a few rare ones do not decide
  std::vector<float> evidence;
  for (auto own = features.begin();
       const auto& [given_text, given_nothing] : score(pairs, reads_)) {
    evidence.clear();
    for (size_t i = 0; i + 1 < given_text.size(); ++i)
      evidence.push_back(
          std::clamp(given_text[i] - given_nothing[i], -kMostEvidence, kMostEvidence));
    add_evidence_features(evidence, **own);
    // The cross-entropy, and how far from its end the model takes the sentence to be.
    (*own)->push_back(std::accumulate(given_text.begin(), given_text.end(), 0.0F) /
                      given_text.size());
    (*own)->push_back(given_text.back());
    ++own;
  }
}

}  // namespace attend

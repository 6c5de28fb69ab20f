#include "data/filter/pair_features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace attend {
namespace {

constexpr float kLengthOfLongPair = 600;  // in letters, on both sides together

float length_of(const ScannedSentence& sentence) {
  return static_cast<float>(sentence.letters + sentence.digits + 2);
}

float share_of(int64_t part, int64_t whole) {
  return static_cast<float>(part) / static_cast<float>(whole + 1);
}

float mean_of(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0F) /
         (static_cast<float>(values.size()) + 1);
}

// The words of `side` that the other side has too, and the numbers and codes that it lacks.
void add_shared_words(const ScannedPair& pair, Side side, const NoiseRules& rules,
                      Features& features) {
  constexpr size_t kMostWords = 500;  // each is looked for among all of the other side
  const std::span words =
      std::span(pair[side].words).first(std::min(pair[side].words.size(), kMostWords));
  int64_t shared = 0;
  int64_t untranslated = 0;
  int64_t run = 0;
  int64_t longest_run = 0;
  int64_t lone_numbers = 0;
  for (const Word& word : words) {
    const bool is_shared = pair[other(side)].has_word(word.hash);
    shared += is_shared ? 1 : 0;
    run = is_shared ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
    untranslated += is_shared && rules.language(side).translates(word) ? 1 : 0;
    lone_numbers += !is_shared && !word.is_prose() ? 1 : 0;
  }
  const int64_t count = std::ssize(words);
  features.insert(features.end(),
                  {share_of(shared, count), share_of(untranslated, count),
                   share_of(longest_run, count), share_of(lone_numbers, lone_numbers + 1)});
}

}  // namespace

void add_surface_features(const ScannedPair& pair, const NoiseRules& rules, Features& features) {
  const BothSides<float> lengths{length_of(pair.source), length_of(pair.target)};
  const float ratio = std::log(lengths.target / lengths.source);
  const float ratio_of_words =
      std::log(share_of(std::ssize(pair.target.words) + 1, std::ssize(pair.source.words)));
  // The ratio of long sentences varies less, by the root of their length (Gale and Church 1993).
  const float root = std::sqrt(std::min(lengths.source + lengths.target, kLengthOfLongPair));
  features.insert(features.end(), {std::log(lengths.source * lengths.target), ratio, ratio_of_words,
                                   root, root * ratio});
  for (const Side side : kSides) {
    features.push_back(pair[side].has_closing_mark && !pair[other(side)].has_closing_mark ? 1 : 0);
    add_shared_words(pair, side, rules, features);
  }
}

void add_evidence_features(std::span<const float> evidence, Features& features) {
  const size_t half = evidence.size() / 2;
  const size_t quarter = (evidence.size() + 3) / 4;
  float against = 0;
  for (const float one : evidence) against += std::min(one, 0.0F);
  const auto count = static_cast<float>(evidence.size());
  features.insert(features.end(),
                  {mean_of(evidence), mean_of(evidence) * std::sqrt(count), against / (count + 1),
                   mean_of(evidence.first(half)), mean_of(evidence.first(quarter)),
                   mean_of(evidence.last(quarter))});
}

}  // namespace attend

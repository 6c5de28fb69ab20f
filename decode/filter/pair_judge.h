#pragma once

#include <array>
#include <optional>

#include "data/filter/filter_options.h"
#include "data/filter/lexicon.h"
#include "data/noise/corpus_rules.h"
#include "decode/filter/model_judge.h"

namespace attend {

// A long pair is learned from and judged by its start. Both sides are cut by the same factor, which
// keeps the ratio of their lengths.
SentencePair start_of(const SentencePair& pair);

// What the first reading of a corpus has found. Every rank learns the same PairJudge from it.
struct CorpusSurvey {
  static constexpr int64_t kPairsOfSample = 100'000;

  std::vector<std::string> tags;             // that sources begin with
  std::vector<std::string> lines_for_rules;  // from a PairSample: the one that `prepare` takes
  std::vector<std::string> lines;  // from a PairSample of kPairsOfSample, cut by start_of()

  int64_t sampled_pairs() const { return std::ssize(lines) / 2; }
  SentencePair pair(int64_t index) const { return {lines[2 * index], lines[2 * index + 1]}; }
};

// A pair to be examined.
struct Question {
  SentencePair pair;
  // A pair with a planted fault names the half of the corpus that it was made from. No rule is
  // applied to it.
  std::optional<int> half;
};

struct Findings {
  std::optional<Noise> noise;
  bool rightly_stays_the_same = false;  // a copy that the rules keep, such as a name
  Features features;                    // empty in both of those cases
};

// Turns pairs into features.
//
// A model would find the pairs that it has learned from likely, good or bad. So the corpus is split
// into two halves by a hash of the source, and each pair is judged by the other half's lexicon.
class PairJudge {
 public:
  PairJudge(const CorpusSurvey& survey, std::vector<Model> models, const FilterOptions& options);

  std::vector<Findings> examine(std::span<const Question> questions);

  const CorpusRules& rules() const { return rules_; }
  const std::vector<ModelJudge>& models() const { return models_; }
  // The indices of the sampled pairs that get features, in each half.
  const std::array<std::vector<int64_t>, 2>& halves() const { return halves_; }

 private:
  Findings apply_rules(const Question& question, ScannedPair& scanned) const;
  Findings examine_words(const Question& question) const;
  void learn_lexicons(const CorpusSurvey& survey);

  CorpusRules rules_;
  bool keeps_noise_;
  std::array<std::vector<int64_t>, 2> halves_;
  std::array<Lexicon, 2> lexicons_;  // [half]: learned from the other half
  std::vector<ModelJudge> models_;
};

}  // namespace attend

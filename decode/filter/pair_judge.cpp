#include "decode/filter/pair_judge.h"

#include <ATen/Parallel.h>

#include "core/base/activity.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_sample.h"

namespace attend {
namespace {

int half_of(const ScannedPair& pair) {
  return static_cast<int>(pair.source.hash & 1);
}

bool needs_features(const Findings& findings) {
  return !findings.noise && !findings.rightly_stays_the_same;
}

}  // namespace

SentencePair start_of(const SentencePair& pair) {
  constexpr size_t kMostBytes = PairSample::kMostBytesOfSentence;
  const size_t longer = std::max({pair.source.size(), pair.target.size(), kMostBytes});
  return {utf8_prefix(pair.source, pair.source.size() * kMostBytes / longer),
          utf8_prefix(pair.target, pair.target.size() * kMostBytes / longer)};
}

PairJudge::PairJudge(const CorpusSurvey& survey, std::vector<Model> models,
                     const FilterOptions& options)
    : rules_(survey.lines_for_rules, survey.tags), keeps_noise_(options.keeps_noise) {
  constexpr size_t kPairsToTellDirection = 100;
  learn_lexicons(survey);
  std::vector<SentencePair> sample;
  for (const std::vector<int64_t>& half : halves_) {
    const size_t step = half.size() / (kPairsToTellDirection / 2) + 1;
    for (size_t i = 0; i < half.size(); i += step) sample.push_back(survey.pair(half[i]));
  }
  for (Model& model : models)
    models_.emplace_back(std::move(model), options.tag, options.guard, sample);
}

void PairJudge::learn_lexicons(const CorpusSurvey& survey) {
  constexpr size_t kMostWordsOfHalf = 4'000'000;  // which bounds the time and memory for paragraphs
  std::vector<std::optional<int>> half_of_pair(survey.sampled_pairs());
  std::vector<StemPair> stems(survey.sampled_pairs());
  at::parallel_for(0, survey.sampled_pairs(), /*grain_size=*/256, [&](int64_t begin, int64_t end) {
    ScannedPair scanned;
    for (int64_t i = begin; i < end; ++i) {
      if (!needs_features(apply_rules({survey.pair(i)}, scanned))) continue;
      half_of_pair[i] = half_of(scanned);
      stems[i] = stems_of(scanned);
    }
  });
  std::array<std::vector<StemPair>, 2> texts;
  std::array<size_t, 2> words{};
  // In a random order, since a small corpus is its own sample, and may be sorted.
  const Permutation order(std::max<int64_t>(survey.sampled_pairs(), 1), derive_key("lexicon", {}));
  for (int64_t i = 0; i < survey.sampled_pairs(); ++i) {
    if (const std::optional<int> half = half_of_pair[i]) halves_[*half].push_back(i);
    const std::optional<int> half = half_of_pair[order[i]];
    if (!half || words[*half] > kMostWordsOfHalf) continue;
    StemPair& pair = stems[order[i]];
    words[*half] += pair.source.size() + pair.target.size();
    texts[*half].push_back(std::move(pair));
  }
  at::parallel_for(0, 2, /*grain_size=*/1, [&](int64_t begin, int64_t end) {
    for (int64_t half = begin; half < end; ++half) lexicons_[half] = Lexicon(texts[1 - half]);
  });
}

Findings PairJudge::apply_rules(const Question& question, ScannedPair& scanned) const {
  const std::optional<Noise> noise = rules_.noise_in(question.pair, scanned);
  if (question.half) return {};
  if (noise) return {.noise = noise};
  return {.rightly_stays_the_same = scanned.source.hash == scanned.target.hash};
}

Findings PairJudge::examine_words(const Question& question) const {
  thread_local ScannedPair scanned;
  thread_local WordEvidence evidence;
  Findings findings = apply_rules(question, scanned);
  if (keeps_noise_) findings.noise.reset();  // it gets a score, though nothing is learned from it
  if (!needs_features(findings)) return findings;
  const SentencePair start = start_of(question.pair);
  if (start.source.size() + start.target.size() <
      question.pair.source.size() + question.pair.target.size())
    apply_rules({start}, scanned);
  findings.features.reserve(32);
  add_surface_features(scanned, rules_.of_tag(rules_.tag_of(question.pair.source)),
                       findings.features);
  lexicons_[question.half.value_or(half_of(scanned))].explain(stems_of(scanned), evidence);
  for (const Side side : kSides) add_evidence_features(evidence[side], findings.features);
  return findings;
}

std::vector<Findings> PairJudge::examine(std::span<const Question> questions) {
  std::vector<Findings> findings(questions.size());
  at::parallel_for(0, std::ssize(questions), /*grain_size=*/64, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) findings[i] = examine_words(questions[i]);
  });
  activity::tick();
  for (ModelJudge& model : models_) {
    std::vector<SentencePair> pairs;
    std::vector<Features*> features;
    for (size_t i = 0; i < questions.size(); ++i) {
      if (!needs_features(findings[i])) continue;
      pairs.push_back(start_of(questions[i].pair));
      features.push_back(&findings[i].features);
    }
    model.add_features(pairs, features);
  }
  return findings;
}

}  // namespace attend

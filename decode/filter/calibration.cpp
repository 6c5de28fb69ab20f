#include "decode/filter/calibration.h"

#include <algorithm>
#include <cmath>
#include <deque>

namespace attend {
namespace {

// Pairs of the sample, and faulty pairs that were made from them.
struct Lesson {
  struct Origin {
    size_t example;  // the index of the pair that this is, or was made from
    std::optional<Fault> fault;
  };
  std::vector<Question> questions;  // the sample's pairs come first
  std::vector<Origin> origins;      // [questions]
  size_t real_pairs = 0;
  std::deque<TextPair> faulty_text;  // which the later questions view
};

Lesson make_lesson(const CorpusSurvey& survey, const PairJudge& judge) {
  // A Transformer is a hundred times as slow as the lexicon.
  const size_t most_of_half = judge.models().empty() ? 10'000 : 2'000;
  constexpr size_t kMostFaultsOfPair = 5;
  constexpr std::array kFaults{Fault::kMisaligned, Fault::kSourceCutShort, Fault::kMisaligned,
                               Fault::kTargetCutShort, Fault::kHalfTranslated};
  Lesson lesson;
  struct Place {
    int half;
    size_t index;  // in that half
  };
  std::vector<Place> places;  // [real pairs]
  for (const int half : {0, 1}) {
    const std::vector<int64_t>& pairs = judge.halves()[half];
    const size_t count = std::min(most_of_half, pairs.size());
    for (size_t i = 0; i < count; ++i) {
      places.push_back({half, i * pairs.size() / count});
      lesson.origins.push_back({lesson.questions.size()});
      lesson.questions.push_back({survey.pair(pairs[places.back().index]), half});
    }
  }
  lesson.real_pairs = places.size();

  Random random(derive_key("planted faults", {}));
  for (size_t i = 0; i < std::min(2 * most_of_half, kMostFaultsOfPair * places.size()); ++i) {
    const size_t example = random.below(places.size());
    const auto [half, index] = places[example];
    const SentencePair pair = lesson.questions[example].pair;
    const Fault fault = kFaults[i % kFaults.size()];
    const CorpusRules& rules = judge.rules();
    if (fault == Fault::kHalfTranslated && rules.of_tag(rules.tag_of(pair.source)).is_monolingual())
      continue;
    // A misaligned target is often that of the next pair, which is on the same subject.
    const std::vector<int64_t>& pairs = judge.halves()[half];
    const size_t stranger = random.below(2) == 0 ? (index + 1) % pairs.size() : random.below(pairs.size());
    std::optional<TextPair> faulty = with_fault(fault, pair, survey.pair(pairs[stranger]), random);
    if (!faulty) continue;
    const TextPair& text = lesson.faulty_text.emplace_back(std::move(*faulty));
    lesson.questions.push_back({{text.source, text.target}, half});
    lesson.origins.push_back({example, fault});
  }
  return lesson;
}

std::vector<QuestionRun> in_runs(std::span<const Question> questions) {
  constexpr size_t kQuestionsOfRun = 1024;
  std::vector<QuestionRun> runs;
  for (const Question& question : questions) {
    if (runs.empty() || runs.back().size() == kQuestionsOfRun) runs.emplace_back();
    runs.back().push_back(question);
  }
  return runs;
}

double share_below(std::span<const double> sorted, double score) {
  return static_cast<double>(std::ranges::lower_bound(sorted, score) - sorted.begin()) / sorted.size();
}

// Half of the planted faults score below their median, where few good pairs do. So the corpus has
// about twice as many bad pairs as it has pairs down there. Both lists are sorted.
double estimate_bad_share(std::span<const double> real, std::span<const double> planted) {
  return planted.empty() ? 0 : std::min(1.0, 2 * share_below(real, planted[planted.size() / 2]));
}

// A score is the log-odds of a good pair where good and bad ones are equally common. In a corpus
// with a share p of bad ones, a pair is more likely bad below log(p / (1 − p)). This finds the
// threshold that agrees with the share that it drops, so a clean corpus loses next to nothing.
double threshold_for(std::span<const double> sorted_scores) {
  constexpr int kSteps = 50;
  const double least_share = 0.5 / static_cast<double>(sorted_scores.size());
  double threshold = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double share = std::clamp(share_below(sorted_scores, threshold), least_share, 0.5);
    threshold = std::log(share / (1 - share));
  }
  return threshold;
}

// Learns from a Lesson. The corpus's pairs are taken for good, though some are not. So each round
// after the first leaves out those that the last one doubted, and what was made from them.
class Learner {
 public:
  Learner(const Lesson& lesson, std::vector<Findings> findings)
      : lesson_(lesson), findings_(std::move(findings)), is_trusted_(lesson.real_pairs, true) {}

  Classifier learn() const {
    std::vector<LabelledFeatures> examples;
    for (size_t i = 0; i < findings_.size(); ++i) {
      const auto [example, fault] = lesson_.origins[i];
      if (is_trusted_[example]) examples.push_back({&findings_[i].features, fault});
    }
    return Classifier(examples);
  }

  // Sorted: of all real pairs, or of what was planted in trusted ones.
  template <class Score>
  std::vector<double> scores(std::optional<Fault> fault, Score score) const {
    std::vector<double> all;
    for (size_t i = 0; i < findings_.size(); ++i) {
      const Lesson::Origin& origin = lesson_.origins[i];
      if (origin.fault == fault && (!fault || is_trusted_[origin.example]))
        all.push_back(score(findings_[i].features));
    }
    std::ranges::sort(all);
    return all;
  }

  // Returns the estimated share of misaligned pairs. Where those are very many, they do not score
  // below 0 at first, so that share of the likeliest ones is doubted too.
  double doubt_by(const Classifier& classifier, double doubted_score) {
    constexpr double kMostDoubtedShare = 0.7;  // so that some are always left
    const auto alignment = [&](const Features& features) {
      return -classifier.log_odds_of(Fault::kMisaligned, features);
    };
    const auto score = [&](const Features& features) { return classifier.assess(features).score; };
    const auto quantile = [&](const std::vector<double>& sorted, double share) {
      return sorted[static_cast<size_t>(std::min(share, kMostDoubtedShare) * sorted.size())];
    };
    const std::vector<double> alignments = scores(std::nullopt, alignment);
    const double misaligned = estimate_bad_share(alignments, scores(Fault::kMisaligned, alignment));
    const double least_alignment = quantile(alignments, misaligned);
    const double least_score = std::min(doubted_score, quantile(scores(std::nullopt, score), 1));
    for (size_t i = 0; i < lesson_.real_pairs; ++i) {
      const Features& features = findings_[i].features;
      is_trusted_[i] = alignment(features) >= least_alignment && score(features) >= least_score;
    }
    return misaligned;
  }

 private:
  const Lesson& lesson_;
  std::vector<Findings> findings_;  // [questions]
  std::vector<bool> is_trusted_;    // [real pairs]
};

}  // namespace

Calibration calibrate(const CorpusSurvey& survey, SharedJudge& judge, const FilterOptions& options) {
  constexpr size_t kFewestPairs = 50;
  constexpr double kMostMisalignedShare = 0.75;
  // Each round of learning doubts the pairs below its score here. The first classifier is the
  // mildest, since it took all bad pairs for good. The last round takes back those that are only free.
  constexpr std::array kDoubtedScores{1.0, 0.0, -2.0};
  const Lesson lesson = make_lesson(survey, judge.own());
  const auto misaligned = std::ranges::count(lesson.origins, Fault::kMisaligned, &Lesson::Origin::fault);
  if (lesson.real_pairs < kFewestPairs || static_cast<size_t>(misaligned) < kFewestPairs) {
    throw InputError(
        "{} has too few different pairs that are neither copies nor plain noise: filter needs {} to learn "
        "what a bad one looks like. For fewer, translate --score gives a model's scores",
        options.input.name(), kFewestPairs);
  }
  Learner learner(lesson, judge.examine(in_runs(lesson.questions)));
  Calibration calibration{learner.learn()};
  for (size_t round = 0; round < kDoubtedScores.size(); ++round) {
    const double misaligned_share = learner.doubt_by(calibration.classifier, kDoubtedScores[round]);
    if (round == 0 && misaligned_share > kMostMisalignedShare) {
      options.guard.refuse(
          "the pairs of {} look no more like translations than shuffled ones do. See whether its "
          "sides have slipped against each other, or for a small corpus give --model",
          options.input.name());
    }
    calibration.classifier = learner.learn();
  }

  const auto score = [&](const Features& features) { return calibration.classifier.assess(features).score; };
  for (size_t fault = 0; fault < kFaultNames.size(); ++fault)
    calibration.planted_scores[fault] = learner.scores(static_cast<Fault>(fault), score);
  calibration.threshold = threshold_for(learner.scores(std::nullopt, score));
  return calibration;
}

}  // namespace attend

#include "decode/filter/calibration.h"

#include <algorithm>
#include <cmath>

#include "decode/filter/lesson.h"

namespace attend {
namespace {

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
  return static_cast<double>(std::ranges::lower_bound(sorted, score) - sorted.begin()) /
         sorted.size();
}

// Half of the planted faults score below their median, where few good pairs do. So the corpus has
// about twice as many bad pairs as it has pairs down there. Both lists are sorted.
double estimate_bad_share(std::span<const double> real, std::span<const double> planted) {
  return planted.empty() ? 0 : std::min(1.0, 2 * share_below(real, planted[planted.size() / 2]));
}

// Estimates how common each fault is among pairs with that evidence, by expectation maximization
// (Saerens et al. 2002). Returns log p(the fault) − log p(a good pair).
ForEachFault estimate_log_priors(std::span<const ForEachFault> pairs) {
  constexpr int kSteps = 20;
  constexpr double kLeastShare = 0.001;
  ForEachFault log_priors{};
  log_priors.fill(std::log(0.05));
  for (int step = 0; step < kSteps; ++step) {
    ForEachFault counts{};
    double good = 1;
    for (const ForEachFault& evidence : pairs) {
      const double score = assess(evidence, log_priors).score;
      const double chance_of_good = 1 / (1 + std::exp(-score));
      good += chance_of_good;
      for (size_t fault = 0; fault < counts.size(); ++fault)
        counts[fault] +=
            (1 - chance_of_good) * std::exp(evidence[fault] + log_priors[fault] + score);
    }
    for (size_t fault = 0; fault < counts.size(); ++fault)
      log_priors[fault] = std::log((counts[fault] + kLeastShare * pairs.size()) / good);
  }
  return log_priors;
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

  std::vector<ForEachFault> evidence_in_real_pairs(const Classifier& classifier) const {
    std::vector<ForEachFault> all(lesson_.real_pairs);
    for (size_t i = 0; i < all.size(); ++i) all[i] = classifier.evidence_in(findings_[i].features);
    return all;
  }

  // Sorted: of the pairs with that planted fault, or of the real ones.
  template <class Score>
  std::vector<double> scores(std::optional<Fault> fault, Score score) const {
    std::vector<double> all;
    for (size_t i = 0; i < findings_.size(); ++i) {
      if (lesson_.origins[i].fault == fault) all.push_back(score(findings_[i].features));
    }
    std::ranges::sort(all);
    return all;
  }

  // Trusts only the pairs that have at least this score, as if faults were as common as good pairs.
  void doubt_below(double least_score, const Classifier& classifier) {
    // A free translation looks much like a partly misaligned one, so that fault counts for little.
    constexpr ForEachFault kLogPriors{-1, -3.6, -1.6, -1.6, -1.6};
    const auto score = [&](const Features& features) {
      return assess(classifier.evidence_in(features), kLogPriors).score;
    };
    is_trusted_.assign(lesson_.real_pairs, true);
    doubt(score, std::min(least_score, limit_of_lowest(1, score)));
  }

  // Where misaligned pairs are very many, a classifier that took them for good cannot give them a
  // low score, but it still ranks them last. This doubts as many as there seem to be, and returns
  // their share.
  double doubt_misaligned(const Classifier& classifier) {
    const auto alignment = [&](const Features& features) {
      return -classifier.evidence_in(features)[static_cast<size_t>(Fault::kMisaligned)];
    };
    const double share =
        estimate_bad_share(scores(std::nullopt, alignment), scores(Fault::kMisaligned, alignment));
    const std::vector<bool> before = is_trusted_;
    doubt(alignment, limit_of_lowest(share, alignment));
    if (static_cast<size_t>(std::ranges::count(is_trusted_, true)) < lesson_.real_pairs / 5)
      is_trusted_ = before;
    return share;
  }

 private:
  // The score that this share of the real pairs is below, but that leaves enough to learn from.
  template <class Score>
  double limit_of_lowest(double share, Score score) const {
    constexpr double kMostShare = 0.7;
    const std::vector<double> sorted = scores(std::nullopt, score);
    return sorted[static_cast<size_t>(std::min(share, kMostShare) * lesson_.real_pairs)];
  }

  template <class Score>
  void doubt(Score score, double least) {
    for (size_t i = 0; i < lesson_.real_pairs; ++i) {
      if (score(findings_[i].features) < least) is_trusted_[i] = false;
    }
  }

  const Lesson& lesson_;
  std::vector<Findings> findings_;  // [questions]
  std::vector<bool> is_trusted_;    // [real pairs]
};

}  // namespace

Calibration calibrate(const CorpusSurvey& survey, SharedJudge& judge,
                      const FilterOptions& options) {
  constexpr size_t kFewestPairs = 50;
  constexpr double kMostMisalignedShare = 0.75;
  // Each round doubts the pairs below its score here. The first classifier took all bad pairs for
  // good, so its scores are too high. The last round takes back translations that are only free.
  constexpr std::array kDoubtedScores{1.0, 0.0, -1.5};
  const Lesson lesson = make_lesson(survey, judge.own());
  const auto misaligned =
      std::ranges::count(lesson.origins, Fault::kMisaligned, &Lesson::Origin::fault);
  if (lesson.real_pairs < kFewestPairs || static_cast<size_t>(misaligned) < kFewestPairs) {
    throw InputError(
        "{} has too few different pairs that are neither copies nor plain noise: filter needs {} "
        "to learn what a bad one looks like. For fewer, translate --score gives a model's scores",
        options.input.name(), kFewestPairs);
  }
  Learner learner(lesson, judge.examine(in_runs(lesson.questions)));
  Calibration calibration{learner.learn()};
  for (size_t round = 0; round < kDoubtedScores.size(); ++round) {
    learner.doubt_below(kDoubtedScores[round], calibration.classifier);
    const bool is_last = round + 1 == kDoubtedScores.size();
    const double misaligned_share = is_last ? 0 : learner.doubt_misaligned(calibration.classifier);
    if (round == 0 && misaligned_share > kMostMisalignedShare) {
      options.guard.refuse(
          "the pairs of {} look no more like translations than shuffled ones do. See whether its "
          "sides have slipped against each other, or for a small corpus give --model",
          options.input.name());
    }
    calibration.classifier = learner.learn();
  }

  calibration.log_priors =
      estimate_log_priors(learner.evidence_in_real_pairs(calibration.classifier));
  const auto score = [&](const Features& features) { return calibration.assess(features).score; };
  for (size_t fault = 0; fault < kFaultNames.size(); ++fault)
    calibration.planted_scores[fault] = learner.scores(static_cast<Fault>(fault), score);
  return calibration;
}

}  // namespace attend

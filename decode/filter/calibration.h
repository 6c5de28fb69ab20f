#pragma once

#include "decode/filter/classifier.h"
#include "decode/filter/shared_judge.h"

namespace attend {

// A classifier for one corpus, and how common each fault is in it. That makes a score the log-odds
// of a good pair in this corpus: a doubtful pair is kept in a clean corpus, and not in a dirty one.
struct Calibration {
  Assessment assess(const Features& features) const {
    return attend::assess(classifier.evidence_in(features), log_priors);
  }

  Classifier classifier;
  ForEachFault log_priors{};
  // The scores of the planted faults, sorted, which tell how many such pairs a threshold catches.
  std::array<std::vector<double>, kFaultNames.size()> planted_scores;
};

// Plants faults in pairs of the survey's sample, and learns to tell those from the rest. Throws an
// InputError if there are too few pairs, or if they look no better than shuffled ones.
Calibration calibrate(const CorpusSurvey& survey, SharedJudge& judge, const FilterOptions& options);

}  // namespace attend

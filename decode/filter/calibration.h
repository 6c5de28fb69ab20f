#pragma once

#include "decode/filter/classifier.h"
#include "decode/filter/shared_judge.h"

namespace attend {

// A classifier for one corpus, and the score below which its pairs are best dropped.
struct Calibration {
  Classifier classifier;
  double threshold;
  // The scores of the planted faults, sorted, which tell how many such pairs a threshold catches.
  std::array<std::vector<double>, kFaultNames.size()> planted_scores;
};

// Plants faults in pairs of the survey's sample, and learns to tell those from the rest. Throws an
// InputError if there are too few pairs, or if they look no better than shuffled ones.
Calibration calibrate(const CorpusSurvey& survey, SharedJudge& judge, const FilterOptions& options);

}  // namespace attend

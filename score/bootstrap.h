#pragma once

#include <span>

#include "score/bleu.h"

// How much BLEU owes to the choice of test sentences (Koehn 2004), as sacreBLEU estimates it. The
// arguments are each sentence's counts, and the draws are seeded.
namespace attend {

struct Interval {
  double low;
  double high;
};

// The 95% confidence interval of BLEU, from `resamples` bootstrap resamples of the test set.
Interval bleu_interval(std::span<const BleuCounts> system, int64_t resamples);

// Paired bootstrap resampling: the probability of a difference in BLEU as large as that between the
// two systems, if they were equally good.
double paired_p_value(std::span<const BleuCounts> system, std::span<const BleuCounts> other,
                      int64_t resamples);

BleuCounts total_of(std::span<const BleuCounts> sentences);

}  // namespace attend

#include "score/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/random.h"

namespace attend {
namespace {

// Every call draws the same sentences, which is what pairs two systems.
std::vector<double> resampled_scores(std::span<const BleuCounts> sentences, int64_t resamples) {
  Random random(derive_key("bootstrap", {}));
  std::vector<double> scores(resamples);
  for (double& score : scores) {
    BleuCounts sum;
    for (size_t i = 0; i < sentences.size(); ++i) sum += sentences[random.below(sentences.size())];
    score = bleu_score(sum);
  }
  return scores;
}

}  // namespace

BleuCounts total_of(std::span<const BleuCounts> sentences) {
  BleuCounts sum;
  for (const BleuCounts& sentence : sentences) sum += sentence;
  return sum;
}

Interval bleu_interval(std::span<const BleuCounts> system, int64_t resamples) {
  std::vector<double> scores = resampled_scores(system, resamples);
  std::ranges::sort(scores);
  return {scores[resamples / 40], scores[resamples - 1 - resamples / 40]};
}

double paired_p_value(std::span<const BleuCounts> system, std::span<const BleuCounts> other,
                      int64_t resamples) {
  std::vector<double> gaps = resampled_scores(system, resamples);
  std::ranges::transform(gaps, resampled_scores(other, resamples), gaps.begin(),
                         [](double a, double b) { return std::abs(a - b); });
  const double mean = std::reduce(gaps.begin(), gaps.end()) / resamples;
  const double found = std::abs(bleu_score(total_of(system)) - bleu_score(total_of(other)));
  return (1.0 + std::ranges::count_if(gaps, [&](double gap) { return gap - mean >= found; })) /
         (1 + resamples);
}

}  // namespace attend

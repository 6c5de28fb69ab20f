#pragma once

#include <map>

#include "decode/filter/calibration.h"
#include "decode/filter/pair_scores.h"

namespace attend {

// What `attend filter` tells the user: the counts by reason, a histogram of the scores, and the
// pairs that are nearest to the threshold.
class FilterReport {
 public:
  void add(const PairScore& score, bool is_kept, int64_t line, const SentencePair& pair);
  void log(const ScoreCounts& counts, Millis threshold, const Calibration& calibration) const;

  int64_t kept() const { return kept_; }

 private:
  using Excerpts = std::map<Millis, std::string>;  // by score, or for dropped pairs by −score

  void log_histogram(const ScoreCounts& counts, Millis threshold) const;

  int64_t kept_ = 0;
  DroppedPairs by_rules_;
  std::array<LineExamples, kFaultNames.size()> by_score_;
  Excerpts worst_kept_;
  Excerpts best_dropped_;
};

}  // namespace attend

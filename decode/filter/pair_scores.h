#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/filter/planted_faults.h"
#include "data/prepare/drop_reasons.h"

namespace attend {

// A score in thousandths, as it is printed. So a threshold parts the printed scores exactly.
using Millis = int32_t;

inline constexpr Millis kHighestScore = 99'000;
inline constexpr Millis kScoreOfRuledOut = -100'000;  // of a pair that a rule drops

Millis in_millis(double score);  // from -kHighestScore to kHighestScore
std::string format_score(Millis score);

// What is kept of each pair between scoring the corpus and writing it.
struct PairScore {
  Millis score = kScoreOfRuledOut;
  DropReason reason{};      // with kScoreOfRuledOut
  Fault likeliest_fault{};  // with any other score

  std::string as_line() const;
  static PairScore of_line(std::string_view line);
};

// Which pairs are kept: those above `score`, and the first `ties` of those that have it.
struct Threshold {
  Millis score;
  int64_t ties = INT64_MAX;
};

// How many pairs have each score, in a fixed amount of memory.
class ScoreCounts {
 public:
  void add(Millis score) { ++counts_[score - kScoreOfRuledOut]; }
  int64_t between(Millis low, Millis high) const;  // from `low`, and below `high`
  int64_t scored() const { return between(-kHighestScore, kHighestScore + 1); }
  // Keeps the best `pairs`, or all that no rule drops if those are fewer.
  Threshold keeping(int64_t pairs) const;

 private:
  std::vector<int64_t> counts_ = std::vector<int64_t>(kHighestScore - kScoreOfRuledOut + 1);
};

}  // namespace attend

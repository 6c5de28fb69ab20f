#include "decode/filter/pair_scores.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "core/base/errors.h"

namespace attend {

Millis in_millis(double score) {
  if (std::isnan(score)) throw Error("a pair's score is not a number");
  return static_cast<Millis>(
      std::lround(std::clamp<double>(1000 * score, -kHighestScore, kHighestScore)));
}

std::string format_score(Millis score) {
  return fmt::format("{:.3f}", score / 1000.0);
}

// A letter for the reason or the fault, and then the score: "b-1250".
std::string PairScore::as_line() const {
  const int why =
      score == kScoreOfRuledOut ? static_cast<int>(reason) : static_cast<int>(likeliest_fault);
  return fmt::format("{:c}{}\n", 'a' + why, score);
}

PairScore PairScore::of_line(std::string_view line) {
  PairScore parsed{.score = INT32_MIN};
  if (!line.empty()) std::from_chars(line.data() + 1, line.data() + line.size(), parsed.score);
  const size_t why = line.empty() ? SIZE_MAX : line.front() - 'a';
  const bool is_ruled_out = parsed.score == kScoreOfRuledOut;
  if (parsed.score < kScoreOfRuledOut || parsed.score > kHighestScore ||
      why >= (is_ruled_out ? kDropReasons.size() : kFaultNames.size())) {
    throw Error("the scores so far are damaged, or the input has changed while it was read");
  }
  if (is_ruled_out) parsed.reason = static_cast<DropReason>(why);
  if (!is_ruled_out) parsed.likeliest_fault = static_cast<Fault>(why);
  return parsed;
}

int64_t ScoreCounts::between(Millis low, Millis high) const {
  const auto place = [&](Millis score) {
    return counts_.begin() +
           (std::clamp(score, -kHighestScore, kHighestScore + 1) - kScoreOfRuledOut);
  };
  return std::reduce(place(low), place(high));
}

Threshold ScoreCounts::keeping(int64_t pairs) const {
  Threshold threshold{kHighestScore, 0};
  for (Millis score = kHighestScore; score >= -kHighestScore && pairs > 0; --score) {
    const int64_t taken = std::min(pairs, counts_[score - kScoreOfRuledOut]);
    if (taken > 0) threshold = {score, taken};
    pairs -= taken;
  }
  return threshold;
}

}  // namespace attend

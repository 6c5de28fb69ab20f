#include "decode/filter/filter_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/base/arithmetic.h"
#include "core/base/log.h"

namespace attend {

void FilterReport::add(const PairScore& score, bool is_kept, int64_t line,
                       const SentencePair& pair) {
  constexpr size_t kExcerpts = 4;
  if (score.score == kScoreOfRuledOut) return by_rules_.add(score.reason, line, pair);
  kept_ += is_kept ? 1 : 0;
  if (!is_kept) by_score_[static_cast<size_t>(score.likeliest_fault)].add(line);

  Excerpts& nearest = is_kept ? worst_kept_ : best_dropped_;
  const Millis distance = is_kept ? score.score : -score.score;
  if (nearest.size() == kExcerpts && distance >= nearest.rbegin()->first) return;
  nearest.try_emplace(
      distance, fmt::format("{:>8}  {}: {}", format_score(score.score), line, excerpt_of(pair)));
  if (nearest.size() > kExcerpts) nearest.erase(std::prev(nearest.end()));
}

// The bins begin at the threshold, so that none holds both kept and dropped pairs but for ties.
void FilterReport::log_histogram(const ScoreCounts& counts, Millis threshold) const {
  constexpr Millis kWidth = 2000;
  constexpr int kBinsOnEachSide = 7;
  constexpr int64_t kBarWidth = 40;
  const auto edge = [&](int bin) { return threshold + bin * kWidth; };
  std::map<int, int64_t> bins;
  for (int bin = -kBinsOnEachSide; bin < kBinsOnEachSide; ++bin) {
    bins[bin] = counts.between(bin == -kBinsOnEachSide ? INT32_MIN : edge(bin),
                               bin == kBinsOnEachSide - 1 ? INT32_MAX : edge(bin + 1));
  }
  while (bins.size() > 1 && bins.begin()->second == 0) bins.erase(bins.begin());
  while (bins.size() > 1 && bins.rbegin()->second == 0) bins.erase(std::prev(bins.end()));
  const int64_t most = std::max<int64_t>(std::ranges::max(std::views::values(bins)), 1);
  log::info("{:>14} {:>10}", "score", "pairs");
  for (const auto& [bin, pairs] : bins) {
    if (bin == 0) log::info("{:>14} {:->10}  threshold {}", "", "", format_score(threshold));
    const std::string range = bin == -kBinsOnEachSide
                                  ? fmt::format("below {:.1f}", edge(bin + 1) / 1000.0)
                                  : fmt::format("from {:.1f}", edge(bin) / 1000.0);
    log::info("{:>14} {:>10}  {}", range, pairs,
              std::string(ceil_div(kBarWidth * pairs, most), '#'));
  }
}

void FilterReport::log(const ScoreCounts& counts, Millis threshold,
                       const Calibration& calibration) const {
  by_rules_.log();
  std::vector<std::string> caught;
  for (size_t fault = 0; fault < kFaultNames.size(); ++fault) {
    if (by_score_[fault].count > 0) {
      log::info("  dropped {} by their score, likely {} ({})", by_score_[fault].count,
                kFaultNames[fault], by_score_[fault].describe());
    }
    const std::vector<double>& planted = calibration.planted_scores[fault];
    if (planted.empty()) continue;
    const auto below = std::ranges::lower_bound(planted, threshold / 1000.0) - planted.begin();
    caught.push_back(fmt::format("{:.0f}% {}", 100.0 * below / planted.size(), kFaultNames[fault]));
  }
  log_histogram(counts, threshold);
  if (!best_dropped_.empty()) log::info("The best pairs that are dropped:");
  for (const auto& [distance, excerpt] : std::views::reverse(best_dropped_))
    log::info("{}", excerpt);
  if (!worst_kept_.empty()) log::info("The worst pairs that are kept:");
  for (const auto& [distance, excerpt] : worst_kept_) log::info("{}", excerpt);
  log::info("Of faults that were planted as a test, this threshold catches {}",
            fmt::join(caught, ", "));
}

}  // namespace attend

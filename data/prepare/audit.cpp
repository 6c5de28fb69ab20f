#include "data/prepare/audit.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/arithmetic.h"
#include "core/base/log.h"

namespace attend {

void LineExamples::add(int64_t line) {
  constexpr int64_t kExamples = 5;
  if (++count <= kExamples) first_lines.push_back(line);
}

std::string LineExamples::describe() const {
  return fmt::format("line{} {}{}", count > 1 ? "s" : "", fmt::join(first_lines, ", "),
                     count > std::ssize(first_lines) ? ", ..." : "");
}

void warn_if_sides_are_equal(int64_t copies, int64_t pairs, const std::string& files) {
  if (10 * copies <= 9 * pairs) return;
  log::warn("in {}, {} of the {} targets equal their source: is one text given as both sides?",
            files, copies, pairs);
}

void AlignmentCheck::add(const EncodedPair& pair) {
  constexpr double kWindowPairs = 500;
  if (pair.bytes.source == 0 || pair.bytes.target == 0) return;
  // Roots, so that one long line does not decide a window.
  const double x = std::sqrt(std::min<double>(pair.bytes.source, 1000));
  const double y = std::sqrt(std::min<double>(pair.bytes.target, 1000));
  Window& w = window_;
  w = {w.pairs == 0 ? pair.line : w.first_line,
       w.pairs + 1,
       w.x + x,
       w.y + y,
       w.xx + x * x,
       w.yy + y * y,
       w.xy + x * y};
  if (w.pairs == kWindowPairs) close_window();
}

void AlignmentCheck::close_window() {
  constexpr double kFewestPairs = 50;
  constexpr double kLeastSpread = 0.1;  // a corpus that is sorted by length tells nothing
  constexpr double kLeastCorrelation = 0.4;
  const Window w = std::exchange(window_, {});
  const double spread_x = std::sqrt(w.pairs * w.xx - w.x * w.x);
  const double spread_y = std::sqrt(w.pairs * w.yy - w.y * w.y);
  const bool tells =
      w.pairs >= kFewestPairs && spread_x > kLeastSpread * w.x && spread_y > kLeastSpread * w.y;
  if (!tells) return;
  ++judged_;
  if (w.pairs * w.xy - w.x * w.y >= kLeastCorrelation * spread_x * spread_y) {
    unrelated_since_.reset();
    return;
  }
  ++unrelated_;
  if (!first_unrelated_) first_unrelated_ = w.first_line;
  if (!unrelated_since_) unrelated_since_ = w.first_line;
}

std::optional<int64_t> AlignmentCheck::finish() {
  close_window();
  return 10 * unrelated_ > judged_ ? first_unrelated_ : unrelated_since_;
}

void CorpusAudit::add(const EncodedPair& pair, std::optional<DropReason> dropped) {
  alignment_.add(pair);
  if (dropped) {
    drops_[static_cast<size_t>(*dropped)].add(pair.line);
  } else if (pair.hash.source == pair.hash.target) {
    ++copies_;
  }
}

std::map<std::string, int64_t> CorpusAudit::dropped() const {
  std::map<std::string, int64_t> counts;
  for (size_t i = 0; i < drops_.size(); ++i) counts[kDropReasons[i]] = drops_[i].count;
  return counts;
}

void CorpusAudit::report(const CorpusRecord& corpus, const std::string& files) {
  log::info("{}: {}, from {}", corpus.name, describe(corpus.counts), files);
  int64_t dropped = 0;
  for (size_t i = 0; i < drops_.size(); ++i) {
    if (drops_[i].count == 0) continue;
    if (static_cast<DropReason>(i) != DropReason::kHeldOut) dropped += drops_[i].count;
    log::info("  dropped {} {} ({})", drops_[i].count, kDropReasons[i], drops_[i].describe());
  }
  if (const LineExamples& broken = drops_[static_cast<size_t>(DropReason::kInvalidUtf8)];
      broken.count > 0) {
    log::warn("{}, line {}: {}", files, broken.first_lines.front(), describe(Flaw::kInvalidUtf8));
  }
  if (const int64_t all = dropped + corpus.counts.pairs; 10 * dropped > all) {
    log::warn("{:.0f}% of the pairs in {} were dropped: look at the lines named above",
              100.0 * dropped / all, files);
  }
  warn_if_sides_are_equal(copies_, corpus.counts.pairs, files);
  if (const std::optional<int64_t> line = alignment_.finish()) {
    log::warn(
        "the sides of {} may be misaligned: from about line {}, their lengths have little to do "
        "with each other",
        files, *line);
  }
}

void TrainingAudit::add(const EncodedPair& pair) {
  for (const Side side : kSides) {
    const size_t bucket = std::bit_width((pair.ids[side].size() - 1) / 4);
    if (bucket >= lengths_.size()) lengths_.resize(bucket + 1);
    ++lengths_[bucket][side];
    tokens_ += std::ssize(pair.ids[side]);
    unknown_tokens_ += std::ranges::count(pair.ids[side], unknown_);
  }
}

void TrainingAudit::report() const {
  constexpr int64_t kBarWidth = 40;
  int64_t most = 1;
  for (const auto& [source, target] : lengths_) most = std::max(most, source + target);
  log::info("{:>14} {:>10} {:>10}", "tokens", "source", "target");
  for (size_t i = 0; i < lengths_.size(); ++i) {
    const auto [source, target] = lengths_[i];
    const std::string range = fmt::format("{}-{}", i == 0 ? 1 : (2 << i) + 1, 4 << i);
    log::info("{:>14} {:>10} {:>10}  {}", range, source, target,
              std::string(ceil_div(kBarWidth * (source + target), most), '#'));
  }

  if (50 * unknown_tokens_ > tokens_) {
    log::warn("{:.1f}% of the tokens are not in the vocabulary: is the text split as it expects?",
              100.0 * unknown_tokens_ / tokens_);
  }
}

}  // namespace attend

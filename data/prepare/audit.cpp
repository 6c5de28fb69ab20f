#include "data/prepare/audit.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/arithmetic.h"
#include "core/base/hash.h"
#include "core/base/log.h"

namespace attend {
namespace {

constexpr size_t kExampleLines = 5;

// "line 7", "lines 7, 9, ..."
std::string describe_lines(const std::vector<int64_t>& first_lines, int64_t count) {
  return fmt::format("line{} {}{}", count > 1 ? "s" : "", fmt::join(first_lines, ", "),
                     count > std::ssize(first_lines) ? ", ..." : "");
}

}  // namespace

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
  if (!dropped) return;
  Drops& drops = drops_[static_cast<size_t>(*dropped)];
  ++drops.count;
  if (drops.first_lines.size() < kExampleLines) drops.first_lines.push_back(pair.line);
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
    const auto& [count, first_lines] = drops_[i];
    if (count == 0) continue;
    dropped += count;
    log::info("  dropped {} {} ({})", count, kDropReasons[i], describe_lines(first_lines, count));
  }
  if (const Drops& broken = drops_[static_cast<size_t>(DropReason::kInvalidUtf8)];
      broken.count > 0) {
    log::warn("{}, line {}: {}", files, broken.first_lines.front(), describe(Flaw::kInvalidUtf8));
  }
  if (const int64_t all = dropped + corpus.counts.pairs; 10 * dropped > all) {
    log::warn("{:.0f}% of the pairs in {} were dropped: look at the lines named above",
              100.0 * dropped / all, files);
  }
  if (const std::optional<int64_t> line = alignment_.finish()) {
    log::warn(
        "the sides of {} may be misaligned: from about line {}, their lengths have little to do "
        "with each other",
        files, *line);
  }
}

TrainingAudit::TrainingAudit(const std::vector<TokenPair>& validation, TokenId unknown)
    : unknown_(unknown), seen_in_training_(validation.size()) {
  for (int64_t line = 0; line < std::ssize(validation); ++line) {
    for (const Side side : kSides) {
      unseen_validation_[side].emplace(hash64(std::span(validation[line][side])), line);
    }
  }
}

void TrainingAudit::add(const EncodedPair& pair) {
  for (const Side side : kSides) {
    const size_t bucket = std::bit_width((pair.ids[side].size() - 1) / 4);
    if (bucket >= lengths_.size()) lengths_.resize(bucket + 1);
    ++lengths_[bucket][side];
    tokens_ += std::ssize(pair.ids[side]);
    unknown_tokens_ += std::ranges::count(pair.ids[side], unknown_);

    const auto [first, last] = unseen_validation_[side].equal_range(pair.hash[side]);
    for (auto same = first; same != last; ++same) seen_in_training_[same->second] = true;
    unseen_validation_[side].erase(first, last);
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
  std::vector<int64_t> lines;
  for (size_t line = 0; line < seen_in_training_.size() && lines.size() < kExampleLines; ++line) {
    if (seen_in_training_[line]) lines.push_back(line + 1);
  }
  if (const int64_t count = std::ranges::count(seen_in_training_, true); count > 0) {
    log::warn("{} of the {} validation pairs have a sentence that occurs in training ({})", count,
              seen_in_training_.size(), describe_lines(lines, count));
  }
}

}  // namespace attend

#include "data/prepare/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/arithmetic.h"
#include "core/base/log.h"

namespace attend {

// Fewer pairs are no evidence of a mistake, and their loss is seen at a glance.
constexpr int64_t kFewestPairsToRefuse = 100;

void check_sides_differ(int64_t copies, int64_t pairs, const std::string& files, Guard guard) {
  if (10 * copies <= 9 * pairs) return;
  guard.is_forced |= pairs < kFewestPairsToRefuse;
  guard.refuse(
      "in {}, {} of the {} targets equal their source: give the translation as the second side",
      files, copies, pairs);
}

void AlignmentCheck::add(const EncodedPair& pair) {
  constexpr double kWindowPairs = 500;
  if (pair.text.source.empty() || pair.text.target.empty()) return;
  // Roots, so that one long line does not decide a window.
  const double x = std::sqrt(std::min<double>(pair.text.source.size(), 1000));
  const double y = std::sqrt(std::min<double>(pair.text.target.size(), 1000));
  Window& w = window_;
  w = {w.pairs == 0 ? pair.line : w.first_line,
       w.pairs + 1,
       w.x + x,
       w.y + y,
       w.xx + x * x,
       w.yy + y * y,
       w.xy + x * y,
       w.x_with_last_y + x * std::exchange(last_y_, y),
       w.y_with_last_x + y * std::exchange(last_x_, x)};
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
  const auto correlation_of = [&](double products) {
    return (w.pairs * products - w.x * w.y) / (spread_x * spread_y);
  };
  Stretch& stretch = unrelated_at_end_;
  if (correlation_of(w.xy) >= kLeastCorrelation) {
    stretch = {};
    return;
  }
  if (stretch.pairs == 0) stretch = {.first_line = w.first_line, .has_slipped = judged_ > 1};
  stretch.pairs += w.pairs;
  stretch.correlations += w.pairs * correlation_of(w.xy);
  stretch.has_slipped |=
      correlation_of(std::max(w.x_with_last_y, w.y_with_last_x)) >= kLeastCorrelation;
  ++unrelated_;
  if (!first_unrelated_) first_unrelated_ = w.first_line;
}

void AlignmentCheck::finish(const std::string& files, Guard guard) {
  constexpr double kFewestPairs = 1000;
  constexpr double kMostCorrelationOfNeighbours = 0.3;  // those of one document are a little alike
  close_window();
  const auto [line, pairs, correlations, has_slipped] = unrelated_at_end_;
  if (has_slipped && pairs >= kFewestPairs && correlations < kMostCorrelationOfNeighbours * pairs) {
    guard.refuse(
        "the sides of {} are misaligned: from about line {} to the end, their lengths have nothing "
        "to do with each other. Look there for a line that only one side has",
        files, line);
  } else if (const bool are_many = 10 * unrelated_ > judged_; are_many || pairs > 0) {
    log::warn(
        "the sides of {} may be misaligned: from about line {}, their lengths have little to do "
        "with each other",
        files, are_many ? first_unrelated_.value_or(line) : line);
  }
}

void CorpusAudit::add(const EncodedPair& pair, std::optional<DropReason> dropped) {
  alignment_.add(pair);
  if (dropped) drops_.add(*dropped, pair.line, pair.text);
}

void CorpusAudit::report(const CorpusRecord& corpus, const std::string& files,
                         const CleaningRules& rules, Guard guard) {
  log::info("{}: {}, from {}", corpus.name, describe(corpus.counts), files);
  drops_.log();
  int64_t dropped = -drops_[DropReason::kHeldOut].count;
  for (const auto& [reason, count] : drops_.counts()) dropped += count;
  warn_of_flaw(Flaw::kInvalidUtf8, drops_[DropReason::kInvalidUtf8], files, "dropped");
  alignment_.finish(files, guard);
  check_most_is_kept(corpus.counts.pairs, files, rules, guard);
  if (const int64_t all = dropped + corpus.counts.pairs; 10 * dropped > all) {
    log::warn("{:.0f}% of the pairs in {} were dropped: look at the lines named above",
              100.0 * dropped / all, files);
  }
}

// The other reasons drop what no setting could save.
void CorpusAudit::check_most_is_kept(int64_t kept, const std::string& files,
                                     const CleaningRules& rules, Guard guard) const {
  const auto check = [&](DropReason reason, bool is_asked_for, std::string_view cure) {
    const int64_t lost = drops_[reason].count;
    if (is_asked_for || lost <= std::max(kept, kFewestPairsToRefuse)) return;
    guard.refuse("{} would lose {} pairs as {}, and keep {}: {}", files, lost, name_of(reason),
                 kept, cure);
  };
  check(DropReason::kTooLong, rules.max_length.has_value(), "give a --max-length");
  check(DropReason::kRatio, rules.max_ratio.has_value(), "give a --max-ratio");
  for (const DropReason noise : {DropReason::kMojibake, DropReason::kFewLetters,
                                 DropReason::kUntranslated, DropReason::kWrongLanguage}) {
    check(noise, rules.drop_noise.has_value(),
          "see that the files are the right ones, or say --keep-noise or --drop-noise");
  }
  check(DropReason::kUnknown, false, "give a --vocab that has the targets' pieces");
  check(DropReason::kOverlap, rules.drop_overlap.has_value(),
        "give sets that are not part of it, or say --keep-overlap or --drop-overlap");
}

void TrainingAudit::add(const EncodedPair& pair) {
  ++pairs_;
  copies_ += pair.hash.source == pair.hash.target && is_exact_copy(pair.text) ? 1 : 0;
  for (const Side side : kSides) {
    const size_t bucket = std::bit_width((pair.ids[side].size() - 1) / 4);
    if (bucket >= lengths_.size()) lengths_.resize(bucket + 1);
    ++lengths_[bucket][side];
    tokens_ += std::ssize(pair.ids[side]);
    unknown_tokens_ += std::ranges::count(pair.ids[side], unknown_[side]);
  }
}

void TrainingAudit::report(bool is_vocabulary_given, Guard guard) const {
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

  check_sides_differ(copies_, pairs_, "the training text", guard);
  if (unknown_tokens_ == 0) return;
  const std::string unknown =
      fmt::format("{:.1f}% of the tokens ({}) are not in the vocabulary, and become <unk>",
                  100.0 * unknown_tokens_ / tokens_, unknown_tokens_);
  if (is_vocabulary_given && 50 * unknown_tokens_ > tokens_ && pairs_ >= kFewestPairsToRefuse) {
    guard.refuse("{}: split the text as that of --vocab was split", unknown);
  } else {
    log::warn("{}", unknown);
  }
}

}  // namespace attend

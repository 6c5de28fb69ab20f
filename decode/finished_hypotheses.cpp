#include "decode/finished_hypotheses.h"

#include <algorithm>
#include <unordered_set>

namespace attend {

void FinishedHypotheses::note_cut(double log_probability) {
  if (is_decided_) return;
  best_cut_score_ = std::max(best_cut_score_,
                             log_probability / options_.length_penalty(request_.length_limit + 1));
}

void FinishedHypotheses::add(std::span<const Hypothesis> ended, std::span<const Hypothesis> live) {
  if (is_decided_) return;
  for (Hypothesis hypothesis : ended) {
    hypothesis.score =
        hypothesis.log_probability / options_.length_penalty(std::ssize(hypothesis.tokens) + 1);
    std::string text = options_.n_best > 1 ? rules_.text_of(hypothesis.tokens) : "";
    entries_.push_back({std::move(hypothesis), std::move(text)});
  }
  if (!ended.empty()) keep_best();
  is_decided_ = live.empty() || is_out_of_reach_of(live.front());
}

void FinishedHypotheses::keep_best() {
  std::ranges::stable_sort(entries_, std::greater(),
                           [](const Entry& one) { return one.hypothesis.score; });
  if (options_.n_best > 1) {
    std::unordered_set<std::string> texts;
    std::erase_if(entries_, [&](const Entry& one) { return !texts.insert(one.text).second; });
  }
  entries_.resize(std::min(std::ssize(entries_), options_.beam));
}

// True if `live` cannot enter the n-best list at any length, or if a whole beam of finished
// hypotheses is ahead of it.
bool FinishedHypotheses::is_out_of_reach_of(const Hypothesis& live) const {
  if (std::ssize(entries_) < options_.n_best) return false;
  const auto score_at = [&](int64_t length) {
    return live.log_probability / options_.length_penalty(length);
  };
  return score_at(request_.length_limit + 1) <= entries_[options_.n_best - 1].hypothesis.score ||
         (std::ssize(entries_) == options_.beam &&
          score_at(std::ssize(live.tokens)) <= entries_.back().hypothesis.score);
}

void FinishedHypotheses::append_n_best(Hypotheses& list) const {
  for (int64_t i = 0; i < std::min(options_.n_best, std::ssize(entries_)); ++i) {
    Hypothesis& hypothesis = list.emplace_back(entries_[i].hypothesis);
    hypothesis.is_cut = hypothesis.score <= best_cut_score_;
    rules_.drop_unfinished_character(hypothesis.tokens);
  }
}

}  // namespace attend

#include "decode/beam_search.h"

#include <algorithm>
#include <cmath>

#include "decode/choices.h"

namespace attend {
namespace {

// The search for one sentence. Its live hypotheses are consecutive rows of each step.
class Beam {
 public:
  Beam(int32_t sentence, int64_t length_limit, const OutputRules& rules,
       const SearchOptions& options)
      : sentence_(sentence), length_limit_(length_limit), rules_(rules), options_(options) {}

  int64_t rows() const { return std::ssize(live_); }

  void append_rules_of_rows(std::vector<OutputRules::Next>& next) const {
    for (const Hypothesis& each : live_) next.push_back(rules_.after(each.tokens, length_limit_));
  }

  Hypotheses best() const {
    Hypotheses best(finished_.begin(),
                    finished_.begin() + std::min(options_.n_best, std::ssize(finished_)));
    for (Hypothesis& hypothesis : best) {
      hypothesis.is_cut = hypothesis.score <= best_cut_score_;
      rules_.drop_unfinished_character(hypothesis.tokens);
    }
    return best;
  }

  // Extends the hypotheses at `first_row` by a token, and appends those that go on to `next`.
  void advance(std::span<const Choices> choices, int64_t first_row,
               std::vector<Continuation>& next) {
    // A forced </s> is so unlikely that a shorter, worse output may win instead of the cut one.
    for (int64_t row = 0; row < rows(); ++row) {
      if (!choices[row].is_cut) continue;
      const double score = live_[row].log_probability / options_.length_penalty(length_limit_ + 1);
      best_cut_score_ = std::max(best_cut_score_, score);
    }
    std::vector<Hypothesis> extended;
    std::vector<Continuation> continuations;
    for (const auto& [log_probability, parent, token] : best_candidates(choices)) {
      if (std::ssize(extended) == options_.beam) break;
      Hypothesis hypothesis{live_[parent].tokens, log_probability};
      if (token == rules_.end_id()) {
        finish(std::move(hypothesis));
      } else {
        hypothesis.tokens.push_back(token);
        extended.push_back(std::move(hypothesis));
        continuations.push_back({sentence_, static_cast<int32_t>(first_row + parent), token});
      }
    }
    live_ = std::move(extended);
    if (is_decided()) {
      live_.clear();
    } else {
      next.insert(next.end(), continuations.begin(), continuations.end());
    }
  }

 private:
  struct Candidate {
    double log_probability;
    int64_t parent;
    TokenId token;
  };

  std::vector<Candidate> best_candidates(std::span<const Choices> choices) const {
    std::vector<Candidate> candidates;
    for (int64_t parent = 0; parent < rows(); ++parent) {
      for (const auto& [token, log_probability] : choices[parent].likeliest) {
        candidates.push_back({live_[parent].log_probability + log_probability, parent, token});
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::log_probability);
    return candidates;
  }

  void finish(Hypothesis hypothesis) {
    hypothesis.score =
        hypothesis.log_probability / options_.length_penalty(std::ssize(hypothesis.tokens) + 1);
    const auto place =
        std::ranges::upper_bound(finished_, hypothesis.score, std::greater(), &Hypothesis::score);
    finished_.insert(place, std::move(hypothesis));
    if (std::ssize(finished_) > options_.beam) finished_.pop_back();
  }

  // When no live hypothesis can be among the best at any length, or a whole beam of finished ones
  // is ahead of it.
  bool is_decided() const {
    if (live_.empty() || std::ssize(finished_) < options_.n_best) return live_.empty();
    const auto score_at = [&](int64_t length) {
      return live_.front().log_probability / options_.length_penalty(length);
    };
    return score_at(length_limit_ + 1) <= finished_[options_.n_best - 1].score ||
           (std::ssize(finished_) == options_.beam &&
            score_at(std::ssize(live_.front().tokens)) <= finished_.back().score);
  }

  int32_t sentence_;
  int64_t length_limit_;
  const OutputRules& rules_;
  SearchOptions options_;
  double best_cut_score_ = -INFINITY;  // without the </s> that the length limit forced
  std::vector<Hypothesis> live_{1};    // likeliest first
  std::vector<Hypothesis> finished_;   // best first
};

}  // namespace

std::vector<Hypotheses> beam_search(const NextToken& next_token,
                                    std::span<const int64_t> length_limits,
                                    const OutputRules& rules, const SearchOptions& options,
                                    const kernels::Kernels& kernels) {
  std::vector<Beam> beams;
  std::vector<Continuation> live;
  for (int32_t sentence = 0; const int64_t limit : length_limits) {
    beams.emplace_back(sentence, limit, rules, options);
    live.push_back({sentence++, 0, kNoToken});
  }
  while (!live.empty()) {
    const at::Tensor logits = next_token(live);
    std::vector<OutputRules::Next> next;
    for (const Beam& beam : beams) beam.append_rules_of_rows(next);
    const std::vector<Choices> choices =
        likeliest_choices(kernels, logits, next, options.beam, rules.end_id());
    live.clear();
    for (int64_t first_row = 0; Beam& beam : beams) {
      const int64_t rows = beam.rows();
      if (rows > 0) beam.advance(std::span(choices).subspan(first_row, rows), first_row, live);
      first_row += rows;
    }
  }
  std::vector<Hypotheses> best(beams.size());
  std::ranges::transform(beams, best.begin(), &Beam::best);
  return best;
}

}  // namespace attend

#include "decode/beam_search.h"

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/device/host_copy.h"
#include "model/ops/top_tokens.h"

namespace attend {
namespace {

// The few likeliest next tokens of each hypothesis, on the host.
class Choices {
 public:
  explicit Choices(const ops::TopTokens& top) : count_(top.values.size(1)) {
    const std::vector on_host = to_host({top.extra_value, top.values, top.tokens});
    of_end_ = on_host[0];
    values_ = on_host[1];
    tokens_ = on_host[2];
  }

  int64_t count() const { return count_; }
  TokenId token(int64_t row, int64_t i) const {
    return tokens_.const_data_ptr<int64_t>()[row * count_ + i];
  }
  float value(int64_t row, int64_t i) const {
    return values_.const_data_ptr<float>()[row * count_ + i];
  }
  float value_of_end(int64_t row) const { return of_end_.const_data_ptr<float>()[row]; }

 private:
  int64_t count_;
  at::Tensor of_end_, values_, tokens_;
};

// The search for one sentence. Its live hypotheses are consecutive rows of each step.
class Beam {
 public:
  Beam(int32_t sentence, int64_t length_limit, TokenId end_id, const SearchOptions& options)
      : sentence_(sentence), length_limit_(length_limit), end_id_(end_id), options_(options) {}

  int64_t rows() const { return std::ssize(live_); }
  Hypotheses best() const {
    return {finished_.begin(),
            finished_.begin() + std::min(options_.n_best, std::ssize(finished_))};
  }

  // Extends the hypotheses at `first_row` by a token, and appends those that go on to `next`.
  void advance(const Choices& choices, int64_t first_row, std::vector<Continuation>& next) {
    std::vector<Hypothesis> extended;
    std::vector<Continuation> continuations;
    for (const auto& [log_probability, parent, token] : best_candidates(choices, first_row)) {
      if (std::ssize(extended) == options_.beam) break;
      Hypothesis hypothesis{live_[parent].tokens, log_probability};
      if (token == end_id_) {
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

  std::vector<Candidate> best_candidates(const Choices& choices, int64_t first_row) const {
    std::vector<Candidate> candidates;
    const auto add = [&](int64_t parent, TokenId token, float value) {
      if (std::isnan(value)) throw Error("the model gives NaN: its training must have diverged");
      candidates.push_back({live_[parent].log_probability + value, parent, token});
    };
    for (int64_t parent = 0; parent < rows(); ++parent) {
      const int64_t row = first_row + parent;
      if (std::ssize(live_[parent].tokens) == length_limit_) {
        add(parent, end_id_, choices.value_of_end(row));
        continue;
      }
      for (int64_t i = 0; i < choices.count(); ++i) {
        add(parent, choices.token(row, i), choices.value(row, i));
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
  TokenId end_id_;
  SearchOptions options_;
  std::vector<Hypothesis> live_{1};   // likeliest first
  std::vector<Hypothesis> finished_;  // best first
};

}  // namespace

double SearchOptions::length_penalty(int64_t length) const {
  return std::pow(penalty == LengthPenalty::kPaper ? (5.0 + length) / 6 : length, alpha);
}

std::vector<Hypotheses> beam_search(const NextToken& next_token,
                                    std::span<const int64_t> length_limits, TokenId end_id,
                                    const SearchOptions& options, const kernels::Kernels& kernels) {
  std::vector<Beam> beams;
  std::vector<Continuation> live;
  for (int32_t sentence = 0; const int64_t limit : length_limits) {
    beams.emplace_back(sentence, limit, end_id, options);
    live.push_back({sentence++, 0, kNoToken});
  }
  while (!live.empty()) {
    const at::Tensor logits = next_token(live);
    // One more than the beam, since one of them may be </s>.
    const int64_t count = std::min(options.beam + 1, logits.size(1));
    const Choices choices(ops::top_tokens(kernels, logits, count, end_id));
    live.clear();
    for (int64_t first_row = 0; Beam& beam : beams) {
      const int64_t rows = beam.rows();
      if (rows > 0) beam.advance(choices, first_row, live);
      first_row += rows;
    }
  }
  std::vector<Hypotheses> best(beams.size());
  std::ranges::transform(beams, best.begin(), &Beam::best);
  return best;
}

}  // namespace attend

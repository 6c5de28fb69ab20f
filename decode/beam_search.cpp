#include "decode/beam_search.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>

#include "core/device/host_copy.h"
#include "decode/finished_hypotheses.h"
#include "decode/token_candidates.h"

namespace attend {
namespace {

// The search for one sentence. Its live hypotheses are consecutive rows of each step.
class Beam {
 public:
  // `rankings` has the options for each length penalty, and must outlive the beam.
  Beam(int32_t sentence, const OutputRequest& request, const OutputRules& rules,
       std::span<const SearchOptions> rankings)
      : sentence_(sentence), request_(request), rules_(rules), size_(rankings.front().beam) {
    for (const SearchOptions& options : rankings) finished_.emplace_back(request, rules, options);
  }

  int64_t rows() const { return std::ssize(live_); }

  void append_rules_of_rows(std::vector<OutputRules::Next>& next) const {
    for (const Hypothesis& each : live_) next.push_back(rules_.after(each.tokens, request_));
  }

  Hypotheses best() const {
    Hypotheses best;
    for (const FinishedHypotheses& finished : finished_) finished.append_n_best(best);
    return best;
  }

  // Appends to `short_rows` each row that has used up its `count` choices, and whose next likeliest
  // token could still enter the beam. This beam's rows begin at `first_row`.
  void append_rows_short_of_choices(std::span<const TokenCandidates> choices, int64_t count,
                                    int64_t first_row, std::vector<int64_t>& short_rows) const {
    const std::vector<Candidate> best = best_candidates(choices);
    const double lowest = count_going_on(best) < size_ ? -INFINITY : best.back().log_probability;
    for (int64_t row = 0; row < rows(); ++row) {
      const std::vector<ScoredToken>& likeliest = choices[row].likeliest;
      if (count_going_on(likeliest) == count &&
          live_[row].log_probability + likeliest.back().log_probability >= lowest) {
        short_rows.push_back(first_row + row);
      }
    }
  }

  // Extends the hypotheses at `first_row` by a token, and appends those that go on to `next`.
  void advance(std::span<const TokenCandidates> choices, int64_t first_row,
               std::vector<Continuation>& next) {
    for (int64_t row = 0; row < rows(); ++row) {
      if (!choices[row].is_cut) continue;
      for (FinishedHypotheses& finished : finished_) finished.note_cut(live_[row].log_probability);
    }
    std::vector<Hypothesis> extended;
    std::vector<Hypothesis> ended;
    std::vector<Continuation> continuations;
    for (const auto& [log_probability, parent, token] : best_candidates(choices)) {
      Hypothesis hypothesis{live_[parent].tokens, log_probability};
      if (token == rules_.end_id()) {
        ended.push_back(std::move(hypothesis));
      } else {
        hypothesis.tokens.push_back(token);
        extended.push_back(std::move(hypothesis));
        continuations.push_back({sentence_, static_cast<int32_t>(first_row + parent), token});
      }
    }
    live_ = std::move(extended);
    for (FinishedHypotheses& finished : finished_) finished.add(ended, live_);
    if (std::ranges::all_of(finished_, &FinishedHypotheses::is_decided)) {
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

  template <class Entry>
  int64_t count_going_on(const std::vector<Entry>& entries) const {
    return std::ssize(entries) - std::ranges::count(entries, rules_.end_id(), &Entry::token);
  }

  // The likeliest extensions first, up to the one that fills the beam. Those that end in </s> take
  // no place in the beam.
  std::vector<Candidate> best_candidates(std::span<const TokenCandidates> choices) const {
    std::vector<Candidate> candidates;
    for (int64_t parent = 0; parent < rows(); ++parent) {
      for (const auto& [token, log_probability] : choices[parent].likeliest) {
        candidates.push_back({live_[parent].log_probability + log_probability, parent, token});
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::log_probability);
    auto end = candidates.begin();
    for (int64_t going_on = 0; end != candidates.end() && going_on < size_; ++end) {
      going_on += end->token != rules_.end_id() ? 1 : 0;
    }
    candidates.erase(end, candidates.end());
    return candidates;
  }

  int32_t sentence_;
  const OutputRequest& request_;
  const OutputRules& rules_;
  int64_t size_;
  std::vector<Hypothesis> live_{1};           // likeliest first
  std::vector<FinishedHypotheses> finished_;  // for each length penalty
};

// For each row of `logits`, all the choices that could get into its beam. Any row could supply a
// whole beam of them, but few do, and ranking so many for each would take time quadratic in the
// beam. So all rows get a few, and only those that have run out get more.
std::vector<TokenCandidates> choices_for(std::span<const Beam> beams, const at::Tensor& logits,
                                         int64_t beam_size, TokenId end_id,
                                         const kernels::Kernels& kernels) {
  constexpr int64_t kFirstCount = 12;
  constexpr int64_t kGrowth = 4;
  std::vector<OutputRules::Next> next;
  for (const Beam& beam : beams) beam.append_rules_of_rows(next);
  int64_t count = std::min(beam_size, kFirstCount);
  std::vector<TokenCandidates> choices = likeliest_choices(kernels, logits, next, count, end_id);
  while (count < beam_size) {
    std::vector<int64_t> rows;
    for (int64_t first_row = 0; const Beam& beam : beams) {
      beam.append_rows_short_of_choices(std::span(choices).subspan(first_row, beam.rows()), count,
                                        first_row, rows);
      first_row += beam.rows();
    }
    if (rows.empty()) break;
    std::vector<OutputRules::Next> of_rows;
    of_rows.reserve(rows.size());
    for (const int64_t row : rows) of_rows.push_back(next[row]);
    count = std::min(beam_size, kGrowth * count);
    std::vector<TokenCandidates> more = likeliest_choices(
        kernels, logits.index_select(0, to_device(at::tensor(rows), logits.device())), of_rows,
        count, end_id);
    for (size_t i = 0; i < rows.size(); ++i) choices[rows[i]] = std::move(more[i]);
  }
  return choices;
}

}  // namespace

std::vector<Hypotheses> beam_search(const NextToken& next_token,
                                    std::span<const OutputRequest> requests,
                                    const OutputRules& rules, const SearchOptions& options,
                                    const kernels::Kernels& kernels) {
  std::vector<SearchOptions> rankings;
  for (const double alpha : options.trial_alphas) rankings.emplace_back(options).alpha = alpha;
  if (rankings.empty()) rankings.push_back(options);
  std::vector<Beam> beams;
  std::vector<Continuation> live;
  for (int32_t sentence = 0; const OutputRequest& request : requests) {
    beams.emplace_back(sentence, request, rules, rankings);
    live.push_back({sentence++, 0, kNoToken});
  }
  while (!live.empty()) {
    const std::vector<TokenCandidates> choices =
        choices_for(beams, next_token(live), options.beam, rules.end_id(), kernels);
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

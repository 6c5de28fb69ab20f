#pragma once

#include <cmath>

#include "decode/beam_search.h"

namespace attend {

// The hypotheses of one sentence that have ended, ranked under one length penalty. The penalty has
// no say in which hypotheses go on, so one search can fill several such rankings.
class FinishedHypotheses {
 public:
  FinishedHypotheses(const OutputRequest& request, const OutputRules& rules,
                     const SearchOptions& options)
      : request_(request), rules_(rules), options_(options) {}

  // Takes note of a hypothesis that has reached the length limit. Its forced </s> is so unlikely
  // that a shorter, worse output may win instead.
  void note_cut(double log_probability);
  // Adds the hypotheses that have ended in a step. `live` are those that go on, likeliest first.
  void add(std::span<const Hypothesis> ended, std::span<const Hypothesis> live);

  // Whether the search can stop. Later steps change nothing here.
  bool is_decided() const { return is_decided_; }
  void append_n_best(Hypotheses& list) const;

 private:
  struct Entry {
    Hypothesis hypothesis;
    std::string text;  // only where several hypotheses are asked for
  };

  void keep_best();
  bool is_out_of_reach_of(const Hypothesis& live) const;

  const OutputRequest& request_;
  const OutputRules& rules_;
  const SearchOptions& options_;
  std::vector<Entry> entries_;         // best first
  double best_cut_score_ = -INFINITY;  // without the </s> that the length limit forced
  bool is_decided_ = false;
};

}  // namespace attend

#pragma once

#include <span>
#include <vector>

#include "decode/beam_search.h"

// Decoding without search: each hypothesis goes its own way, a token at a time.
namespace attend {

struct SamplingOptions {
  uint64_t seed = 1;
  double temperature = 1;
  int64_t top_k = 0;  // draw only among so many likeliest tokens; 0 is all
};

// Draws `options.n_best` outputs for each sentence. They depend on the seed and the sentence's
// entry in `numbers`, and not on the batch. Their log-probabilities are the model's, untempered.
std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const int64_t> length_limits,
                               std::span<const int64_t> numbers, const OutputRules& rules,
                               const SearchOptions& options, const SamplingOptions& sampling);

}  // namespace attend

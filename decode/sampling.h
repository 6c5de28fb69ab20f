#pragma once

#include <span>
#include <vector>

#include "decode/beam_search.h"

// Decoding without search: each hypothesis goes its own way, a token at a time.
namespace attend {

// Draws `options.n_best` outputs for each sentence. They depend on the seed and the sentence's
// entry in `numbers`, and not on the batch. Their log-probabilities are the model's, untempered.
std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const OutputRequest> requests,
                               std::span<const int64_t> numbers, const OutputRules& rules,
                               const SearchOptions& options, const SamplingOptions& sampling);

}  // namespace attend

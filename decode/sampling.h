#pragma once

#include <span>
#include <vector>

#include "decode/beam_search.h"

// Decoding without search: each hypothesis goes its own way, a token at a time.
namespace attend {

// Draws `options.n_best` outputs for each sentence. `numbers` holds each sentence's place in the
// whole input. The draws depend on that place and the seed, and not on the batch. Their
// log-probabilities are the model's, without the temperature.
std::vector<Hypotheses> sample(const NextToken& next_token, std::span<const OutputRequest> requests,
                               std::span<const int64_t> numbers, const OutputRules& rules,
                               const SearchOptions& options, const SamplingOptions& sampling);

}  // namespace attend

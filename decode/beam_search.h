#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "core/config/decoding_options.h"
#include "core/packed_batch.h"
#include "data/align/links.h"
#include "decode/output_rules.h"
#include "model/kernels/kernels.h"
#include "model/layers/decoder_state.h"

namespace attend {

struct Hypothesis {
  TokenIds tokens;  // without </s>
  double log_probability = 0;
  double score = 0;             // log_probability / length_penalty()
  std::vector<float> by_token;  // each token's log-probability, and that of </s>; only in scoring
  // Whether the max decoding length ended this hypothesis, or another that might have been better.
  bool is_cut = false;
  std::vector<AttentionLink> links;  // by target token; only for Window::is_aligned
};

using Hypotheses = std::vector<Hypothesis>;  // one sentence's n-best list, or its samples

// Runs the decoder for one step, and returns the logits [hypotheses, vocabulary] of each
// hypothesis's next token.
using NextToken = std::function<at::Tensor(std::span<const Continuation>)>;

// Searches for all sentences of a batch at once, and returns each sentence's n-best list, best
// first. `requests` has an entry for each sentence. A hypothesis that reaches its request's length
// limit is ended there. No two hypotheses of a list have the same text. A beam of 1 is greedy
// search.
std::vector<Hypotheses> beam_search(const NextToken& next_token,
                                    std::span<const OutputRequest> requests,
                                    const OutputRules& rules, const SearchOptions& options,
                                    const kernels::Kernels& kernels = {});

}  // namespace attend

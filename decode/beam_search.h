#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "core/config/decoding_options.h"
#include "core/packed_batch.h"
#include "decode/output_rules.h"
#include "model/kernels/kernels.h"
#include "model/layers/decoder_state.h"

namespace attend {

struct Hypothesis {
  TokenIds tokens;  // without </s>
  double log_probability = 0;
  double score = 0;             // log_probability / length_penalty()
  std::vector<float> by_token;  // log-probabilities, with that of </s>; only scoring fills it in
  bool is_cut = false;          // the length limit ended it, or one that might have been better
};

using Hypotheses = std::vector<Hypothesis>;  // of one sentence

// Called once a step: the logits [hypotheses, vocabulary] of each one's next token.
using NextToken = std::function<at::Tensor(std::span<const Continuation>)>;

// Searches for all sentences of a batch at once, and returns the best hypotheses of each. One that
// reaches its sentence's length limit is ended there. No two of them read the same. A beam of 1 is
// greedy search.
std::vector<Hypotheses> beam_search(const NextToken& next_token,
                                    std::span<const OutputRequest> requests,
                                    const OutputRules& rules, const SearchOptions& options,
                                    const kernels::Kernels& kernels = {});

}  // namespace attend

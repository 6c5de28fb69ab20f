#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "core/packed_batch.h"
#include "model/decoder_cache.h"
#include "model/kernels/kernels.h"

namespace attend {

struct SearchOptions {
  int64_t beam = 4;
  double alpha = 0.6;         // of the length penalty
  int64_t extra_length = 50;  // an output has at most this many tokens more than its input
};

struct Hypothesis {
  Sentence tokens;  // without </s>
  double log_probability = 0;
  double score = 0;  // log_probability / length_penalty()
};

// The paper's: ((5 + length) / 6)^alpha, where the length counts </s>.
double length_penalty(int64_t length, double alpha);

// Called once a step: fp32 logits [hypotheses, vocabulary] of each one's next token.
using NextToken = std::function<at::Tensor(std::span<const Continuation>)>;

// Searches for all sentences of a batch at once, and returns the best hypothesis of each. One that
// reaches its sentence's length limit is ended there. A beam of 1 is greedy search.
std::vector<Hypothesis> beam_search(const NextToken& next_token,
                                    std::span<const int64_t> length_limits, TokenId end_id,
                                    const SearchOptions& options,
                                    const kernels::Kernels& kernels = {});

}  // namespace attend

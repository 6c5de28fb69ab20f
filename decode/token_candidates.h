#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "decode/output_rules.h"
#include "model/kernels/kernels.h"

namespace attend {

struct ScoredToken {
  TokenId token;
  float log_probability;
};

// What one hypothesis may go on with.
struct TokenCandidates {
  std::vector<ScoredToken> likeliest;  // first; at least one
  bool is_cut = false;                 // it must end, and the model would go on
};

// For each row of `logits` [hypotheses, classes], on the host: the `count` likeliest tokens that
// its entry in `next` allows, and </s> if that is among them.
std::vector<TokenCandidates> likeliest_choices(const kernels::Kernels& kernels,
                                               const at::Tensor& logits,
                                               std::span<const OutputRules::Next> next,
                                               int64_t count, TokenId end_id);

// Throws an Error if it is NaN.
void check_log_probability(float value);

}  // namespace attend

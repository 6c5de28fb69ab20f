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

// The tokens that one hypothesis may be extended with.
struct TokenCandidates {
  std::vector<ScoredToken> likeliest;  // the likeliest first; at least one
  bool is_cut = false;                 // the length limit forces </s>, and the model would go on
};

// Returns for each row of `logits` [hypotheses, columns] the `count` likeliest tokens that the
// row's entry in `next` allows. If </s> ranks among them it is included, and does not count.
std::vector<TokenCandidates> likeliest_choices(const kernels::Kernels& kernels,
                                               const at::Tensor& logits,
                                               std::span<const OutputRules::Next> next,
                                               int64_t count, TokenId end_id);

// Throws an Error if `value` is NaN.
void check_log_probability(float value);

}  // namespace attend

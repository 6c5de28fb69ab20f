#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

namespace attend::ops {

// Log-probabilities of some of each row's tokens.
struct TopTokens {
  at::Tensor values;       // fp32 [rows, count], likeliest first
  at::Tensor tokens;       // int64 [rows, count]
  at::Tensor extra_value;  // fp32 [rows]: the log-probability of `extra_token`
};

// The `count` largest of log_softmax(logits), and its value at `extra_token`. `logits` is
// [rows, at least `count`], and dense along its rows.
TopTokens top_tokens(const kernels::Kernels& kernels, const at::Tensor& logits, int64_t count,
                     int64_t extra_token);

}  // namespace attend::ops

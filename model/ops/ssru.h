#pragma once

#include "model/ops/attention.h"

// The recurrence of an SSRU (Kim et al. 2019). `projected` is [tokens, 2 * width], and holds W x
// and W_f x side by side. The result is ReLU(c), [tokens, width], where
//
//   f = sigmoid(W_f x + forget_bias)
//   c = f * (c of the token before) + (1 - f) * W x
namespace attend::ops {

// For whole sentences, before each of which c is zero. `positions` count from 0 in each sentence.
at::Tensor ssru(const kernels::Kernels& kernels, const at::Tensor& projected,
                const Parameter& forget_bias, const SentenceSpans& spans,
                const at::Tensor& positions);

// For one token of each hypothesis; it has no backward. `cells` is c, in fp32, and is replaced with
// the new token's. Before the first token it is undefined.
at::Tensor ssru_step(const kernels::Kernels& kernels, const at::Tensor& projected,
                     const Parameter& forget_bias, at::Tensor& cells);

}  // namespace attend::ops

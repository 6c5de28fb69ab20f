#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// Some tokens for each of a batch's sentences. Both tensors are int64.
struct TokenLists {
  at::Tensor lists;      // [sentences, longest list]: token ids; a shorter list ends in -1s
  at::Tensor sentences;  // [hypotheses]: the row of `lists` for each hypothesis
};

// Returns [hypotheses, longest list]: for `hidden` [hypotheses, d_model], the logits of each
// hypothesis's listed tokens, and kernels::kNoLogit after its list's end. It has no backward.
at::Tensor listed_logits(const kernels::Kernels& kernels, const at::Tensor& hidden,
                         const WeightAndBias& projection, const TokenLists& listed);

}  // namespace attend::ops

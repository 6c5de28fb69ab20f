#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// The tokens that the translations of some sentences may use. Both tensors are int64.
struct TokenLists {
  at::Tensor lists;      // [sentences, longest list]: rising ids; a shorter list repeats its last
  at::Tensor sentences;  // [hypotheses]: the row of `lists` for each hypothesis
};

// Returns `hidden` [hypotheses, d_model] times the output projection, for each hypothesis's listed
// tokens. All other columns hold kernels::kUnlistedLogit. It has no backward.
at::Tensor listed_logits(const kernels::Kernels& kernels, const at::Tensor& hidden,
                         const WeightAndBias& projection, const TokenLists& listed);

}  // namespace attend::ops

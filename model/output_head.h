#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend {

// The "Linear" at the top of the paper's Figure 1, which turns the decoder's output into logits.
struct OutputHead {
  // A row for each target token, and perhaps zero rows after them. In the paper it is the embedding
  // table, and has no bias.
  ops::WeightAndBias projection;
  int64_t size;     // the rows that are tokens
  int64_t classes;  // see TokenSpace

  // [rows of `hidden`, size], in the type of `hidden`.
  at::Tensor logits(const kernels::Kernels& kernels, const at::Tensor& hidden) const;

  // A copy with only those `rows`, int64 ids on its device, such as a shortlist. It is not trained.
  OutputHead restricted_to(const at::Tensor& rows) const;
};

}  // namespace attend

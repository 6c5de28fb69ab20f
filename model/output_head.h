#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend {

// The "Linear" at the top of the paper's Figure 1, which turns the decoder's output into logits.
struct OutputHead {
  // The weight is [rows, d_model]: a row for each target token, and perhaps rows of zeros as
  // padding. In the paper the weight is the embedding table, and there is no bias.
  ops::WeightAndBias projection;
  int64_t size;     // the size of the target vocabulary: the rows without the padding
  int64_t classes;  // the softmax is over the first `classes` tokens: see TokenSpace::classes

  // Returns [tokens, size] for `hidden` [tokens, d_model], in the type of `hidden`.
  at::Tensor logits(const kernels::Kernels& kernels, const at::Tensor& hidden) const;

  // Returns a frozen copy that scores only some tokens, such as a shortlist. `rows` holds their
  // ids, as int64 on the head's device.
  OutputHead restricted_to(const at::Tensor& rows) const;
};

}  // namespace attend

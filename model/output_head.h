#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/parameter.h"

namespace attend {

// Embedding tables are padded to a multiple of this many rows, which suits the GEMMs.
inline constexpr int64_t kTableTile = 64;

// The "Linear" at the top of the paper's Figure 1, which turns the decoder's output into logits.
struct OutputHead {
  // The weight is [rows, d_model]: a row for each target token, and perhaps rows of zeros as
  // padding. In the paper the weight is the embedding table, and there is no bias.
  ops::WeightAndBias projection;
  int64_t size;     // the size of the target vocabulary: the rows without the padding
  int64_t classes;  // the softmax is over the first `classes` tokens: see TokenSpace::classes

  // Returns [tokens, size] for `hidden` [tokens, d_model], in the type of `hidden`.
  at::Tensor logits(const kernels::Kernels& kernels, const at::Tensor& hidden) const;

  // Returns a copy that scores only some tokens, such as a SoftmaxSample. `rows` holds their ids,
  // each at most once, on the head's device. With `trains`, what is trained in this head is trained
  // in the copy, whose gradients start at zero.
  OutputHead restricted_to(const at::Tensor& rows, bool trains = false) const;
  // Adds the gradients of such a copy to this head's.
  void add_gradients_of(const OutputHead& restricted, const at::Tensor& rows) const;
};

}  // namespace attend

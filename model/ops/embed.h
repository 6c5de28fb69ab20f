#pragma once

#include "core/packed_batch.h"
#include "model/kernels/kernels.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// Learned if that is defined, else fixed.
struct PositionTable {
  Parameter learned;
  at::Tensor fixed;  // fp32 [positions, d_model]
};

struct EmbeddingNoise {
  Dropout dropout;  // of the sum
  Dropout cutoff;   // sets whole tokens' embeddings to zero, and leaves the others unscaled
};

// dropout(table[tokens] * sqrt(d_model) + position_table[positions]), in the table's operand type.
// `tokens` and `positions` are int32 [tokens]; kNoToken stands for `start_token`, and if that is
// kNoToken too, for the zero vector.
at::Tensor embed(const kernels::Kernels& kernels, const at::Tensor& tokens,
                 const at::Tensor& positions, const Parameter& table,
                 const PositionTable& position_table, const EmbeddingNoise& noise,
                 TokenId start_token);

}  // namespace attend::ops

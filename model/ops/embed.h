#pragma once

#include "core/packed_batch.h"
#include "model/kernels/kernels.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// The position encodings: `learned` if that is defined, and otherwise `fixed`.
struct PositionTable {
  Parameter learned;
  at::Tensor fixed;  // fp32 [positions, d_model]
};

struct EmbeddingNoise {
  Dropout dropout;  // on the sum of embedding and position
  Dropout cutoff;   // sets whole tokens' embeddings to zero, and leaves the others unscaled
};

// Returns dropout(table[tokens] * sqrt(d_model) + position_table[positions]), in the compute type.
// `tokens` and `positions` are int32 [tokens]. A token of kNoToken is embedded as `start_token`, or
// as the zero vector if `start_token` is kNoToken too.
at::Tensor embed(const kernels::Kernels& kernels, const at::Tensor& tokens,
                 const at::Tensor& positions, const Parameter& table,
                 const PositionTable& position_table, const EmbeddingNoise& noise,
                 TokenId start_token);

}  // namespace attend::ops

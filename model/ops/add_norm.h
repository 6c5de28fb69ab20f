#pragma once

#include "model/kernels/kernels.h"
#include "model/ops/dropout.h"
#include "model/ops/parameter.h"

namespace attend::ops {

// A sub-layer's output, before the bias of its last projection.
struct Branch {
  at::Tensor product;  // [tokens, d_model]; the op may overwrite it
  Parameter bias;
  Dropout dropout;
};

// LayerNorm(x + dropout(product + bias)). An empty `branch` leaves out the sum, and an empty `norm`
// the LayerNorm: pre-norm layers use the two halves apart.
at::Tensor add_norm(const kernels::Kernels& kernels, const at::Tensor& x, const Branch& branch,
                    const WeightAndBias& norm);

}  // namespace attend::ops
